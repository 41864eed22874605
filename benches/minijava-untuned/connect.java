// Plays Connect Four against itself, choosing moves by alpha-beta search.
class Connect {
    public static int search(Board board, int player, int depth, int alpha, int beta) {
        if (board.isFull()) return 0; else {}
        if (depth == 0) return board.evaluate(player); else {}
        int column = 0;
        while (column < 7 && alpha < beta) {
            if (board.canPlay(column)) {
                int score = tryMove(board, column, player, depth, alpha, beta);
                if (score > alpha) alpha = score; else {}
            } else {}
            column = column + 1;
        }
        return alpha;
    }
    public static int tryMove(Board board, int column, int player, int depth, int alpha, int beta) {
        int score;
        if (board.drop(column, player)) score = 1000 + depth;
        else score = -search(board, -player, depth - 1, -beta, -alpha);
        board.undo(column);
        return score;
    }
    public static String play(int opening, int depth) {
        Board board = new Board().init();
        board.drop(opening, 1);
        int player = -1;
        while (!board.isFull()) {
            int best = -9999, choice = 0, column = 0;
            while (column < 7) {
                if (board.canPlay(column)) {
                    int score = tryMove(board, column, player, depth, best, 9999);
                    if (score > best) { best = score; choice = column; } else {}
                } else {}
                column = column + 1;
            }
            if (board.drop(choice, player)) {
                if (player == 1) return "red"; else return "yellow";
            } else player = -player;
        }
        return "nobody";
    }
    public static void main(String[] args) {
        int depth = Integer.parseInt(args[0]), opening = 0;
        while (opening < 7) {
            System.out.print(opening);
            System.out.println(": " + play(opening, depth) + " wins");
            opening = opening + 1;
        }
    }
}
class Board {
    int[][] cells;
    int[] heights;
    int moves;
    public Board init() { cells = new int[7][6]; heights = new int[7]; return this; }
    public boolean isFull() { return moves == 42; }
    public boolean canPlay(int column) { return heights[column] < 6; }
    public int run(int x, int y, int dx, int dy, int player) {
        int length = 0;
        x = x + dx; y = y + dy;
        while (x >= 0 && x < 7 && y >= 0 && y < 6 && cells[x][y] == player) {
            length = length + 1; x = x + dx; y = y + dy;
        }
        return length;
    }
    public boolean four(int x, int y, int dx, int dy, int player) {
        return this.run(x, y, dx, dy, player) + this.run(x, y, -dx, -dy, player) >= 3;
    }
    // Tells whether the move wins.
    public boolean drop(int x, int player) {
        int y = heights[x];
        cells[x][y] = player; heights[x] = y + 1; moves = moves + 1;
        return this.four(x, y, 1, 0, player) || this.four(x, y, 0, 1, player)
            || this.four(x, y, 1, 1, player) || this.four(x, y, 1, -1, player);
    }
    public int undo(int x) {
        heights[x] = heights[x] - 1; cells[x][heights[x]] = 0; moves = moves - 1;
        return moves;
    }
    // Pieces near the centre are worth more.
    public int evaluate(int player) {
        int total = 0, x = 0;
        while (x < 7) {
            int y = 0;
            while (y < heights[x]) { total = total + cells[x][y] * (1 + x * (6 - x) + y * (5 - y)); y = y + 1; }
            x = x + 1;
        }
        return total * player;
    }
}
// args: 8
// out: 0: nobody wins
// out: 1: red wins
// out: 2: nobody wins
// out: 3: yellow wins
// out: 4: nobody wins
// out: 5: yellow wins
// out: 6: red wins
