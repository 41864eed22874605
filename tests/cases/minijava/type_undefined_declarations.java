class Main {
    public static Lost take(Lost a, int n) { return main(new String[0]); }
    public static void main(String[] args) {
        take(main(args), 1);
        take(1, true);
        take(1);
        int n = new Lost[true];
        n.missing(ghost);
        return ghost;
    }
}
class Base {
    int both;
    boolean both;
    public int f(Lost a) { return both && both; }
}
class Derived extends Base {
    public Lost f(int a) { return both.anything(); }
    public int main(String[] args) { return -2147483648 - 2147483648; }
}
class Longer extends Base { public int f(Lost a, int b) { return 040000000000; } }
// violations: 2 2 5 6 7 7 8 8 9 14 15 18 19 21 21 21
