# Plots the Mandelbrot set: the points c for which repeating z = z * z + c never carries z away.
# The longer a point holds out, the darker its character.
extern putchard(byte);

def unary - (x) 0 - x;
def binary : 1 (first second) second;

# How many of `rounds` are left when z = x + yi gets further than 2 from the origin.
def roundsLeft(x y cx cy rounds)
  if rounds < 1 then 0
  else if 4 < x * x + y * y then rounds
  else roundsLeft(x * x - y * y + cx, 2 * x * y + cy, cx, cy, rounds - 1);

# One of the characters @ + - . and a space.
def shade(left)
  if left < 1 then 64
  else if left < 90 then 43
  else if left < 94 then 45
  else if left < 96 then 46
  else 32;

# Bars close each row on both sides.
def plotRow(cy columns)
  putchard(124)
  : (for column = 0, column < columns in putchard(shade(roundsLeft(0, 0, -2.1 + column * .04, cy, 100))))
  : putchard(124)
  : putchard(10);

for row = -12, row < 12 in plotRow(row * .095, 70);

# out: |                                               ....                    |
# out: |                                            ....++....                 |
# out: |                                          .....--++--...               |
# out: |                                        .....-++++@+++.....            |
# out: |                                     ......---++@@@@++--......         |
# out: |                                .....++++--+++++@@@++++++-----+.       |
# out: |                          ..........--+@@@@@@@@@@@@@@@@@@@+@@++-..     |
# out: |                     .............-++++@@@@@@@@@@@@@@@@@@@@@++--..     |
# out: |                 ...-+-----+-------++@@@@@@@@@@@@@@@@@@@@@@@@@+++.     |
# out: |              ......--+++++++++---+@@@@@@@@@@@@@@@@@@@@@@@@@@@+--.     |
# out: |            ......---+++@@@@@@@@+++@@@@@@@@@@@@@@@@@@@@@@@@@@@++..     |
# out: |         .....----++++@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@+-..     |
# out: |   @@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@++--...     |
# out: |         .....----++++@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@+-..     |
# out: |            ......---+++@@@@@@@@+++@@@@@@@@@@@@@@@@@@@@@@@@@@@++..     |
# out: |              ......--+++++++++---+@@@@@@@@@@@@@@@@@@@@@@@@@@@+--.     |
# out: |                 ...-+-----+-------++@@@@@@@@@@@@@@@@@@@@@@@@@+++.     |
# out: |                     .............-++++@@@@@@@@@@@@@@@@@@@@@++--..     |
# out: |                          ..........--+@@@@@@@@@@@@@@@@@@@+@@++-..     |
# out: |                                .....++++--+++++@@@++++++-----+.       |
# out: |                                     ......---++@@@@++--......         |
# out: |                                        .....-++++@+++.....            |
# out: |                                          .....--++--...               |
# out: |                                            ....++....                 |
# out: |                                               ....                    |
# out: 0.000000
