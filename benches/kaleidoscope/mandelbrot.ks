# Counts the points of a 1201 by 1001 grid that stay near the origin for 250 rounds of z = z * z + c.
def binary : 1 (first second) second;

def stays(x y cx cy rounds)
  if 4 < x * x + y * y then 0
  else if rounds < 1 then 1
  else stays(x * x - y * y + cx, 2 * x * y + cy, cx, cy, rounds - 1);

def count(columns rows spacing)
  var total in
    (for row = 0, row < rows in
      for column = 0, column < columns in
        total = total + stays(0, 0, column * spacing - 2, row * spacing - 1.25, 250))
    : total;

count(1200, 1000, .0025);
# out: 243655.000000
