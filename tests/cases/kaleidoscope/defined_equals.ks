# `=` assigns until the program defines it. `for` and `var` keep theirs.
def before(x) (x = 5) + x;
def binary = 9 (a b) if a < b then 0 else if b < a then 0 else 1;
def after(x) (x = 5) + x;

before(1);
after(1);
var x = 2 in for i = 1, i = x in 0;
2 + 1 = 3;

# out: 10.000000
# out: 1.000000
# out: 0.000000
# out: 1.000000
