// An object with nothing in it still has an identity, and so has an empty string.
class Main {
    public static void main(String[] args) {
        Main one = new Main(), other = new Main();
        Main[] kept = new Main[3];
        kept[0] = one;
        System.out.println(one == other);
        System.out.println(kept[0] == one);
        System.out.println(kept[1] == kept[2]);
        String empty = "";
        System.out.println(empty + empty == "");
        System.out.println(empty == "" + "");
    }
}
// out: false
// out: true
// out: true
// out: false
// out: true
