// Solves Sudoku puzzles by backtracking, always filling the cell that has the fewest candidates.
class Sudoku {
    private static int seed = 81;
    public static int random(int bound) {
        seed = seed * 22695477 + 1;
        int value = seed / 65536 + 32768;
        return value - value / bound * bound;
    }
    public static int mod(int a, int b) { return a - a / b * b; }
    // Takes clues at random from a solved grid.
    public static Grid puzzle(int clues) {
        Grid grid = new Grid().init();
        int shift = random(9);
        while (clues > 0) {
            int row = random(9), column = random(9);
            if (grid.isEmpty(row, column)) {
                grid.place(row, column, mod(row * 3 + row / 3 + column + shift, 9) + 1);
                clues = clues - 1;
            } else {}
        }
        return grid;
    }
    public static void main(String[] args) {
        int puzzles = Integer.parseInt(args[0]), guesses = 0, checksum = 0;
        while (puzzles > 0) {
            Grid grid = puzzle(28);
            if (grid.solve()) checksum = checksum * 31 + grid.diagonal(); else System.out.println("no solution");
            guesses = guesses + grid.getGuesses();
            puzzles = puzzles - 1;
        }
        System.out.print("guesses: "); System.out.println(guesses);
        System.out.print("checksum: "); System.out.println(checksum);
    }
}
class Grid {
    int[][] cells;
    boolean[][] inRow;
    boolean[][] inColumn;
    boolean[][] inBox;
    int guesses;
    public Grid init() {
        cells = new int[9][9];
        inRow = new boolean[9][10]; inColumn = new boolean[9][10]; inBox = new boolean[9][10];
        return this;
    }
    public int getGuesses() { return guesses; }
    public int box(int row, int column) { return row / 3 * 3 + column / 3; }
    public boolean isEmpty(int row, int column) { return cells[row][column] == 0; }
    public boolean allows(int row, int column, int digit) {
        return !inRow[row][digit] && !inColumn[column][digit] && !inBox[this.box(row, column)][digit];
    }
    public boolean mark(int row, int column, int digit, boolean used) {
        inRow[row][digit] = used; inColumn[column][digit] = used; inBox[this.box(row, column)][digit] = used;
        return used;
    }
    public boolean place(int row, int column, int digit) { cells[row][column] = digit; return this.mark(row, column, digit, true); }
    public boolean erase(int row, int column, int digit) { cells[row][column] = 0; return this.mark(row, column, digit, false); }
    public int candidates(int row, int column) {
        int count = 0, digit = 1;
        while (digit <= 9) {
            if (this.allows(row, column, digit)) count = count + 1; else {}
            digit = digit + 1;
        }
        return count;
    }
    public boolean solve() {
        int fewest = 10, bestRow = 0, bestColumn = 0, row = 0;
        while (row < 9 && fewest > 1) {
            int column = 0;
            while (column < 9) {
                if (this.isEmpty(row, column)) {
                    int count = this.candidates(row, column);
                    if (count < fewest) { fewest = count; bestRow = row; bestColumn = column; } else {}
                } else {}
                column = column + 1;
            }
            row = row + 1;
        }
        if (fewest == 10) return true; else {}
        int digit = 1;
        while (digit <= 9) {
            if (this.allows(bestRow, bestColumn, digit)) {
                guesses = guesses + 1;
                this.place(bestRow, bestColumn, digit);
                if (this.solve()) return true; else this.erase(bestRow, bestColumn, digit);
            } else {}
            digit = digit + 1;
        }
        return false;
    }
    public int diagonal() {
        int number = 0, i = 0;
        while (i < 9) { number = number * 10 + cells[i][i]; i = i + 1; }
        return number;
    }
}
// args: 13000
// out: guesses: 1367015
// out: checksum: 603157762
