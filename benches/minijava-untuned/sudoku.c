#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
static int seed = 81;
static int rnd(int bound) { seed = seed * 22695477 + 1; return (seed / 65536 + 32768) % bound; }
typedef struct { int cells[9][9]; bool in_row[9][10], in_column[9][10], in_box[9][10]; int guesses; } Grid;
static int box(int row, int column) { return row / 3 * 3 + column / 3; }
static bool allows(Grid *g, int row, int column, int digit) {
    return !g->in_row[row][digit] && !g->in_column[column][digit] && !g->in_box[box(row, column)][digit];
}
static void mark(Grid *g, int row, int column, int digit, bool used) {
    g->in_row[row][digit] = g->in_column[column][digit] = g->in_box[box(row, column)][digit] = used;
}
static void place(Grid *g, int row, int column, int digit) { g->cells[row][column] = digit; mark(g, row, column, digit, true); }
static void erase(Grid *g, int row, int column, int digit) { g->cells[row][column] = 0; mark(g, row, column, digit, false); }
static int candidates(Grid *g, int row, int column) {
    int count = 0;
    for (int digit = 1; digit <= 9; digit++) if (allows(g, row, column, digit)) count++;
    return count;
}
static bool solve(Grid *g) {
    int fewest = 10, best_row = 0, best_column = 0;
    for (int row = 0; row < 9 && fewest > 1; row++)
        for (int column = 0; column < 9; column++) {
            if (g->cells[row][column]) continue;
            int count = candidates(g, row, column);
            if (count < fewest) { fewest = count; best_row = row; best_column = column; }
        }
    if (fewest == 10) return true;
    for (int digit = 1; digit <= 9; digit++) {
        if (!allows(g, best_row, best_column, digit)) continue;
        g->guesses++;
        place(g, best_row, best_column, digit);
        if (solve(g)) return true;
        erase(g, best_row, best_column, digit);
    }
    return false;
}
static int diagonal(Grid *g) {
    int number = 0;
    for (int i = 0; i < 9; i++) number = number * 10 + g->cells[i][i];
    return number;
}
static Grid *puzzle(int clues) {
    Grid *g = calloc(1, sizeof *g);
    int shift = rnd(9);
    while (clues > 0) {
        int row = rnd(9), column = rnd(9);
        if (!g->cells[row][column]) { place(g, row, column, (row * 3 + row / 3 + column + shift) % 9 + 1); clues--; }
    }
    return g;
}
int main(int argc, char **argv) {
    int guesses = 0, checksum = 0;
    for (int puzzles = atoi(argv[1]); puzzles > 0; puzzles--) {
        Grid *g = puzzle(28);
        if (solve(g)) checksum = checksum * 31 + diagonal(g); else puts("no solution");
        guesses += g->guesses;
        free(g);
    }
    printf("guesses: %d\nchecksum: %d\n", guesses, checksum);
}
