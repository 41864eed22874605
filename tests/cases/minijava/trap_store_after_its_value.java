// The value is computed before the array is found to be null.
class Main {
    private static int[] missing;
    public static int replace() {
        missing = new int[1];
        System.out.println("computed");
        return 1;
    }
    public static void main(String[] args) {
        missing[0] = replace();
        System.out.println("not reached");
    }
}
// out: computed
// exit: 1
