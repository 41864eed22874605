# The functions that become instructions keep libm's answers, and `pow` divides and squares exactly.
extern floor(x); extern ceil(x); extern trunc(x); extern rint(x); extern fabs(x); extern sqrt(x);
extern pow(x y); extern copysign(x y);
def unary - (x) 0 - x;
def digits(x) floor(x) * 1000 + ceil(x) * 100 + trunc(x) * 10 + rint(x);

digits(2.5);
digits(-3.5);
copysign(1, ceil(-.5));
copysign(1, fabs(-1 * 0));
sqrt(-1);
pow(8, -1);
pow(-1 * 0, -1);
pow(-3, 2);
pow(2, sqrt(-1));
pow(1, sqrt(-1));
# out: 2322.000000
# out: -4334.000000
# out: -1.000000
# out: 1.000000
# out: nan
# out: 0.125000
# out: -inf
# out: 9.000000
# out: nan
# out: 1.000000
