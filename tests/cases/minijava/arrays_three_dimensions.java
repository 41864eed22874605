class Main {
    public static void main(String[] args) {
        int round = 0;
        while (round < 2) {
            boolean[][][] cube = new boolean[2][3][4];
            System.out.println(cube[1][2][3]);
            cube[1][2][3] = true;
            System.out.println(cube[0][2][3] || cube[1][1][3] || !cube[1][2][3]);
            round = round + 1;
        }
        System.out.println(new String[1][0][5].length + (new int[2][7])[1].length);
        System.out.println((new String[1][1])[0][0] + "!");
    }
}
// out: false
// out: false
// out: false
// out: false
// out: 8
// out: null!
