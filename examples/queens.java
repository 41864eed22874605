// Counts the ways to place N queens so that none attacks another, and draws the first.
class Queens {
    private static int size, solutions;
    private static int[] columnOf;
    private static boolean[] columnTaken, risingTaken, fallingTaken;

    public static void main(String[] args) {
        if (args.length > 0) size = Integer.parseInt(args[0]); else size = 8;
        columnOf = new int[size];
        columnTaken = new boolean[size];
        risingTaken = new boolean[2 * size];
        fallingTaken = new boolean[2 * size];
        System.out.print(place(0));
        System.out.println(" solutions");
    }

    // Fills this row and those below it in every way. Gives the number of solutions so far.
    public static int place(int row) {
        if (row == size) {
            if (solutions == 0) draw(); else {}
            solutions = solutions + 1;
            return solutions;
        } else {}
        int column = 0;
        while (column < size) {
            if (!columnTaken[column] && !risingTaken[row + column] && !fallingTaken[row - column + size]) {
                columnOf[row] = column;
                mark(row, column, true);
                place(row + 1);
                mark(row, column, false);
            } else {}
            column = column + 1;
        }
        return solutions;
    }

    public static boolean mark(int row, int column, boolean taken) {
        columnTaken[column] = taken;
        risingTaken[row + column] = taken;
        fallingTaken[row - column + size] = taken;
        return taken;
    }

    public static int draw() {
        int row = 0;
        while (row < size) {
            System.out.println(repeat(".", columnOf[row]) + "Q" + repeat(".", size - 1 - columnOf[row]));
            row = row + 1;
        }
        return row;
    }

    public static String repeat(String text, int times) {
        if (times == 0) return ""; else return text + repeat(text, times - 1);
    }
}

// args: 6
// out: .Q....
// out: ...Q..
// out: .....Q
// out: Q.....
// out: ..Q...
// out: ....Q.
// out: 4 solutions
