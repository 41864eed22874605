def count(size: int) -> int:
    """The points of a square grid that lie within a quarter circle."""
    inside = 0
    for x in range(size):
        for y in range(size):
            if x * x + y * y < size * size:
                inside += 1
    return inside


print(count(2000))
