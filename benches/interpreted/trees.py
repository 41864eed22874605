Tree = tuple["Tree", int, "Tree"] | None


def insert(tree: Tree, key: int) -> Tree:
    if tree is None:
        return (None, key, None)
    if key < tree[1]:
        return (insert(tree[0], key), tree[1], tree[2])
    return (tree[0], tree[1], insert(tree[2], key))


def depths(tree: Tree, depth: int) -> int:
    return 0 if tree is None else depth + depths(tree[0], depth + 1) + depths(tree[2], depth + 1)


def grow(count: int) -> Tree:
    tree, key = None, 1
    for _ in range(count):
        key = key * 75 % 65537
        tree = insert(tree, key)
    return tree


print(depths(grow(60000), 1))
