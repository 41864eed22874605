// Differentiates a formula in x. Each kind of term is a class, and dispatch takes the place of a `switch`.
class Derivative {
    public static void main(String[] args) {
        Term x = new Variable();
        Term formula = x.times(x).plus(new Term().of(3).times(x));
        int order = 0;
        while (order < 3) {
            formula.print();
            System.out.print(" is ");
            System.out.println(formula.at(5));
            formula = formula.derivative();
            order = order + 1;
        }
    }
}

// A constant, unless a subclass says otherwise. There are no constructors, so `of` stands in for one.
class Term {
    int value;

    public Term of(int n) { value = n; return this; }
    public boolean is(int n) { return value == n; }
    public int at(int x) { return value; }
    public Term derivative() { return new Term().of(0); }
    public Term print() { System.out.print(value); return this; }

    // These two simplify as they build.
    public Term plus(Term other) {
        if (is(0)) return other;
        else if (other.is(0)) return this;
        else return new Sum().between(this, other);
    }

    public Term times(Term other) {
        if (is(0) || other.is(1)) return this;
        else if (is(1) || other.is(0)) return other;
        else return new Product().between(this, other);
    }
}

class Variable extends Term {
    public boolean is(int n) { return false; }
    public int at(int x) { return x; }
    public Term derivative() { return new Term().of(1); }
    public Term print() { System.out.print("x"); return this; }
}

class Operation extends Term {
    Term left;
    Term right;

    public Term between(Term first, Term second) { left = first; right = second; return this; }
    public boolean is(int n) { return false; }

    public Term printWith(String operator) {
        System.out.print("(");
        left.print();
        System.out.print(" " + operator + " ");
        right.print();
        System.out.print(")");
        return this;
    }
}

class Sum extends Operation {
    public int at(int x) { return left.at(x) + right.at(x); }
    public Term derivative() { return left.derivative().plus(right.derivative()); }
    public Term print() { return printWith("+"); }
}

class Product extends Operation {
    public int at(int x) { return left.at(x) * right.at(x); }
    public Term derivative() { return left.derivative().times(right).plus(left.times(right.derivative())); }
    public Term print() { return printWith("*"); }
}

// out: ((x * x) + (3 * x)) is 40
// out: ((x + x) + 3) is 13
// out: (1 + 1) is 2
