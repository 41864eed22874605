// Loops that can run eight trips at once, and the same loops on arrays that overlap, where they cannot.
class VectorLoops {
    public static int[] counting(int n) {
        int[] a = new int[n];
        int i = 0;
        while (i < n) { a[i] = i * i - 90; i = i + 1; }
        return a;
    }
    public static int digest(int[] a) {
        int hash = 0, i = 0;
        while (i < a.length) { hash = hash * 31 + a[i]; i = i + 1; }
        return hash;
    }
    public static int shift(int[] from, int[] to, int by) {
        int i = 0;
        while (i < to.length - by) { to[i + by] = from[i] / 7 + 1; i = i + 1; }
        return digest(to);
    }
    public static int shiftDown(int[] from, int[] to, int by) {
        int i = to.length - 1;
        while (i >= by) { to[i - by] = from[i] / -4; i = i - 1; }
        return digest(to);
    }
    public static int lessItem(int[] a, int k, int start) {
        while (start < a.length) { a[start] = a[start] - a[k]; start = start + 1; }
        return digest(a);
    }
    public static int clip(int[] a) {
        int i = 0, least = 1000, negatives = 0;
        while (i < a.length) {
            if (a[i] < least) least = a[i]; else {}
            if (a[i] < 0) { negatives = negatives + 1; a[i] = 0; } else {}
            i = i + 1;
        }
        return digest(a) + least * 1000 + negatives;
    }
    public static int product(int[] row, int[][] m, int[] out) {
        int j = 0;
        while (j < out.length) {
            int sum = 0, k = 0;
            while (k < m.length) { sum = sum + row[k] * m[k][j]; k = k + 1; }
            out[j] = sum;
            j = j + 1;
        }
        return digest(out);
    }
    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]), by = 0, shifts = 0;
        while (by < 11) {
            int[] a = counting(n + by);
            shifts = shifts * 3 + shift(a, a, by) + shiftDown(a, a, by) + shift(counting(n + by), a, by);
            by = by + 1;
        }
        System.out.println(shifts);
        System.out.println(lessItem(counting(n), 3, 0) + lessItem(counting(n), 3, 4));
        System.out.println(clip(counting(n)));
        int[][] m = new int[3][0];
        m[0] = counting(n); m[1] = counting(n + 1); m[2] = counting(n);
        System.out.println(product(counting(3), m, new int[n]) + product(m[0], m, m[0]));
        // The third row is too short, which shows only in the twentieth column.
        m[2] = counting(19);
        System.out.println(product(counting(3), m, new int[n]));
    }
}
// args: 29
// out: -419305495
// out: -1787754231
// out: -1986089149
// out: 2033640446
// exit: 1
