def primes(limit: int) -> int:
    crossed, count = [False] * limit, 0
    for n in range(2, limit):
        if not crossed[n]:
            count += 1
            for multiple in range(2 * n, limit, n):
                crossed[multiple] = True
    return count


print(primes(3000000))
