# Any other endless recursion is reported, after what was printed.
# env: HATCH_STACK_LIMIT=1M
extern sqrt(x);
def down(n) 1 + down(sqrt(n));

1;
down(2);

# out: 1.000000
# exit: 1
