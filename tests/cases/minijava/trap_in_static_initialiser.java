// An initialiser sees later fields at their defaults, through a method.
class Main {
    private static int first = show(), second = 2;
    private static int third = 10 / (show() - 2);
    public static int show() {
        System.out.println(second);
        return second;
    }
    public static void main(String[] args) { System.out.println("not reached"); }
}
// out: 0
// out: 2
// exit: 1
