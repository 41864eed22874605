from collections.abc import Callable

Cells = tuple[int, "Cells"] | None


def upto(n: int) -> Cells:
    return None if n == 0 else (n, upto(n - 1))


def mapped(f: Callable[[int], int], xs: Cells) -> Cells:
    return None if xs is None else (f(xs[0]), mapped(f, xs[1]))


def folded(f: Callable[[int, int], int], total: int, xs: Cells) -> int:
    while xs is not None:
        total, xs = f(total, xs[0]), xs[1]
    return total


def one_round(xs: Cells, k: int, total: int) -> int:
    return folded(lambda a, b: (a + b) % 1000003, total, mapped(lambda x: x * k + 1, xs))


def rounds(xs: Cells, count: int) -> int:
    total = 0
    for k in range(count, 0, -1):
        total = one_round(xs, k, total)
    return total


print(rounds(upto(500), 3000))
