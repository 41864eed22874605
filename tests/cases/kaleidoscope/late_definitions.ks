# A call means the function's def wherever that is, even if libm or the runtime has the name.
extern sin(x);
extern printd(x);
extern unary ~ (x);
extern never(x);
sin(1) + printd(2) + ~3;

def sin(x) 10 * x;
def printd(x) 100 * x;
def unary ~ (x) 1000 * x;

# out: 3210.000000
