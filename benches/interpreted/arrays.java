class Arrays {
    public static int primes(int limit) {
        boolean[] crossed = new boolean[limit];
        int count = 0, n = 2;
        while (n < limit) {
            if (!crossed[n]) {
                count = count + 1;
                int multiple = 2 * n;
                while (multiple < limit) {
                    crossed[multiple] = true;
                    multiple = multiple + n;
                }
            } else {}
            n = n + 1;
        }
        return count;
    }

    public static void main(String[] args) {
        System.out.println(primes(3000000));
    }
}
