class Main {
    public static void main(String[] args) { System.out.println(Integer.parseInt("1")); }
}
class Box { int Integer; }
// error: Integer.parseInt
