class Loops {
    public static int count(int size) {
        int inside = 0, x = 0;
        while (x < size) {
            int y = 0;
            while (y < size) {
                if (x * x + y * y < size * size) inside = inside + 1; else {}
                y = y + 1;
            }
            x = x + 1;
        }
        return inside;
    }

    public static void main(String[] args) {
        System.out.println(count(2000));
    }
}
