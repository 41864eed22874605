# Double recursion, which is all calls and returns.
def fibonacci(n) if n < 2 then n else fibonacci(n - 1) + fibonacci(n - 2);

fibonacci(40);
