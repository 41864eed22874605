#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
typedef struct { int cells[7][6], heights[7], moves; } Board;
static bool is_full(Board *b) { return b->moves == 42; }
static bool can_play(Board *b, int column) { return b->heights[column] < 6; }
static int run(Board *b, int x, int y, int dx, int dy, int player) {
    int length = 0;
    for (x += dx, y += dy; x >= 0 && x < 7 && y >= 0 && y < 6 && b->cells[x][y] == player; x += dx, y += dy) length++;
    return length;
}
static bool four(Board *b, int x, int y, int dx, int dy, int player) {
    return run(b, x, y, dx, dy, player) + run(b, x, y, -dx, -dy, player) >= 3;
}
static bool drop(Board *b, int x, int player) {
    int y = b->heights[x]++;
    b->cells[x][y] = player; b->moves++;
    return four(b, x, y, 1, 0, player) || four(b, x, y, 0, 1, player) || four(b, x, y, 1, 1, player) || four(b, x, y, 1, -1, player);
}
static void undo(Board *b, int x) { b->cells[x][--b->heights[x]] = 0; b->moves--; }
static int evaluate(Board *b, int player) {
    int total = 0;
    for (int x = 0; x < 7; x++)
        for (int y = 0; y < b->heights[x]; y++) total += b->cells[x][y] * (1 + x * (6 - x) + y * (5 - y));
    return total * player;
}
static int try_move(Board *b, int column, int player, int depth, int alpha, int beta);
static int search(Board *b, int player, int depth, int alpha, int beta) {
    if (is_full(b)) return 0;
    if (depth == 0) return evaluate(b, player);
    for (int column = 0; column < 7 && alpha < beta; column++) {
        if (!can_play(b, column)) continue;
        int score = try_move(b, column, player, depth, alpha, beta);
        if (score > alpha) alpha = score;
    }
    return alpha;
}
static int try_move(Board *b, int column, int player, int depth, int alpha, int beta) {
    int score = drop(b, column, player) ? 1000 + depth : -search(b, -player, depth - 1, -beta, -alpha);
    undo(b, column);
    return score;
}
static const char *play(int opening, int depth) {
    Board board = {0};
    drop(&board, opening, 1);
    for (int player = -1; !is_full(&board); player = -player) {
        int best = -9999, choice = 0;
        for (int column = 0; column < 7; column++) {
            if (!can_play(&board, column)) continue;
            int score = try_move(&board, column, player, depth, best, 9999);
            if (score > best) { best = score; choice = column; }
        }
        if (drop(&board, choice, player)) return player == 1 ? "red" : "yellow";
    }
    return "nobody";
}
int main(int argc, char **argv) {
    int depth = atoi(argv[1]);
    for (int opening = 0; opening < 7; opening++) printf("%d: %s wins\n", opening, play(opening, depth));
}
