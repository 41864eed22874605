# Estimates the volume of a ring with a notch and a ball in its hole, by sampling a box evenly.
extern sqrt(x);
extern floor(x);
extern fabs(x);
def binary : 1 (a b) b;
def binary | 5 (a b) if a then 1 else if b then 1 else 0;
def binary & 6 (a b) if a then (if b then 1 else 0) else 0;
def unary ! (a) if a then 0 else 1;

def square(x) x * x;
def fraction(x) x - floor(x);
def ring(x y z) square(sqrt(square(x) + square(y)) - 2) + square(z) < 0.64;
def ball(x y z) square(x) + square(y) + square(z) < 1;
def notch(x y) fabs(y) < 0.5 & 0 < x;
def inside(x y z) ring(x, y, z) & !notch(x, y) | ball(x, y, z);

def hits(samples)
  var count = 0 in
    (for i = 1, i < samples in
      var x = 6 * fraction(i * 0.8191725134) - 3,
          y = 6 * fraction(i * 0.6710436067) - 3,
          z = 2 * fraction(i * 0.5497004779) - 1 in
        if inside(x, y, z) then count = count + 1 else 0) :
    count;

72 * hits(40000000) * 0.000000025;
# out: 27.419218
