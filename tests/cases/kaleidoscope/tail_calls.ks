# A call in tail position takes no stack, through `if` and `var`, and between functions.
# env: HATCH_STACK_LIMIT=64K
extern pong(n total);
def ping(n total) if n < 1 then total else var next = n - 1 in pong(next, total + 1);
def pong(n total) ping(n, total + 2);

ping(100000, 0);

# out: 300000.000000
