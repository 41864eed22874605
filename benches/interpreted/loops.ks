def count(size)
  var inside in
    (for x = 0, x < size - 1 in
      for y = 0, y < size - 1 in
        if x * x + y * y < size * size then inside = inside + 1 else 0)
    + inside;

count(2000);
