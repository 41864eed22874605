// Any two of these arrays are more than the heap holds.
class Main {
    public static void main(String[] args) {
        int[] small = new int[2];
        small[1] = 7;
        System.out.println(new int[1500000].length);
        System.out.println(new int[1500001].length);

        int i = 0;
        int[] assigned;
        while (i < 2) {
            int[] fresh = new int[1500000];
            fresh[i] = small[1];
            System.out.println(fresh[1]);
            assigned = new int[1500000];
            assigned[0] = i;
            i = assigned[0] + 1;
        }
        System.out.println(down(new int[1500000], 3));
        System.out.println(small[1]);
    }

    public static int down(int[] big, int n) {
        int[] kept = new int[n];
        if (n > 0) return down(new int[big.length + 1], n - 1) + kept.length; else return big.length;
    }
}
// env: HATCH_HEAP_LIMIT=10M
// out: 1500000
// out: 1500001
// out: 0
// out: 7
// out: 1500009
// out: 7
