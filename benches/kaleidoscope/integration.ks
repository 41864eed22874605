# Integrates a damped wave from 0 to 10 by the midpoint rule, with two calls of libm at each point.
extern exp(x);
extern sin(x);
def binary : 1 (first second) second;

def wave(x) exp(0 - x * .25) * sin(3 * x) + x * x;

def integral(strips width)
  var sum in
    (for strip = 1, strip < strips in sum = sum + wave((strip - .5) * width))
    : sum * width;

integral(20000000, .0000005);
# out: 333.662414
