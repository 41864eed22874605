# Double recursion, which is all calls and returns.
def fibonacci(n) if n < 2 then n else fibonacci(n - 1) + fibonacci(n - 2);

fibonacci(40);
# out: 102334155.000000
