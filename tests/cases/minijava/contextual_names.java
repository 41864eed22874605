// Words that some rule asks for by their spelling are names everywhere else.
class Main {
    public static int length(int[] length) { return length.length; }
    public static void main(String[] main) {
        int out = length(new int[2]), print = 3, println = 4, parseInt = 5;
        out Integer = new out();
        System.out.println(out + print + println + parseInt + main.length);
        System.out.println(Integer.length() + Integer.println(1).main());
        System.out.println((Integer).parseInt(1, 2));
    }
}
class out {
    public int length() { return 10; }
    public out println(int out) { return this; }
    public int main() { return 20; }
    public int parseInt(int a, int b) { return a + b; }
}
// out: 14
// out: 30
// out: 3
