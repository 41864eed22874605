// Overrides that skip a generation, in classes that come before their superclasses.
class Main {
    public static int base() { return 100; }
    public static void main(String[] args) {
        Top[] all = new Top[4];
        all[0] = new Top();
        all[1] = new Middle();
        all[2] = new Bottom();
        all[3] = new Side();
        int i = 0;
        while (i < all.length) {
            System.out.println(all[i].twice());
            i = i + 1;
        }
        Middle middle = new Bottom();
        System.out.println(middle.rank());
        System.out.println(new Side().own() + new Bottom().own());
    }
}
class Bottom extends Middle {
    public int rank() { return base() + 3; }
    public int own() { return 1; }
}
class Middle extends Top {}
class Side extends Top { public int own() { return rank() + 10; } }
class Top extends Main {
    public int rank() { return 1; }
    public int twice() { return rank() + this.rank(); }
}
// out: 2
// out: 2
// out: 206
// out: 2
// out: 103
// out: 12
