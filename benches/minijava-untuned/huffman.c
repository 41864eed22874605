#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { SYMBOLS = 96, LENGTH = 20000 };
static int seed = 2024;
static int rnd(int bound) { seed = seed * 1664525 + 1013904223; return (seed / 65536 + 32768) % bound; }
typedef struct { int length, *bits; } Code;
typedef struct { bool *data; int written, position; } Bits;
typedef struct Tree { int weight, symbol; struct Tree *left, *right; } Tree;
static Tree *node(int weight, int symbol, Tree *left, Tree *right) {
    Tree *t = malloc(sizeof *t);
    *t = (Tree){weight, symbol, left, right};
    return t;
}
static void release(Tree *t) { if (t) { release(t->left); release(t->right); free(t); } }
static int lightest(Tree **forest, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) if (forest[i]->weight < forest[best]->weight) best = i;
    return best;
}
static Tree *build(int *message, int length) {
    int counts[SYMBOLS] = {0};
    Tree *forest[SYMBOLS];
    for (int i = 0; i < length; i++) counts[message[i]]++;
    for (int i = 0; i < SYMBOLS; i++) forest[i] = node(counts[i] + 1, i, NULL, NULL);
    for (int count = SYMBOLS; count > 1;) {
        int first = lightest(forest, count);
        Tree *left = forest[first];
        forest[first] = forest[--count];
        int second = lightest(forest, count);
        forest[second] = node(left->weight + forest[second]->weight, -1, left, forest[second]);
    }
    return forest[0];
}
static void assign(Tree *t, Code *codes, int *path, int depth) {
    if (!t->left) {
        codes[t->symbol] = (Code){depth, memcpy(malloc(depth * sizeof(int)), path, depth * sizeof(int))};
        return;
    }
    path[depth] = 0; assign(t->left, codes, path, depth + 1);
    path[depth] = 1; assign(t->right, codes, path, depth + 1);
}
static void put(Bits *b, Code *code) { for (int i = 0; i < code->length; i++) b->data[b->written++] = code->bits[i] == 1; }
static int decode(Tree *t, Bits *b) {
    if (!t->left) return t->symbol;
    return b->data[b->position++] ? decode(t->right, b) : decode(t->left, b);
}
int main(int argc, char **argv) {
    int total = 0, errors = 0;
    for (int rounds = atoi(argv[1]); rounds > 0; rounds--) {
        int *message = malloc(LENGTH * sizeof(int)), path[SYMBOLS];
        for (int i = 0; i < LENGTH; i++) message[i] = rnd(1 + rnd(1 + rnd(SYMBOLS)));
        Tree *tree = build(message, LENGTH);
        Code codes[SYMBOLS];
        assign(tree, codes, path, 0);
        Bits bits = {calloc(LENGTH * 8, sizeof(bool)), 0, 0};
        for (int i = 0; i < LENGTH; i++) put(&bits, &codes[message[i]]);
        for (int i = 0; i < LENGTH; i++) if (decode(tree, &bits) != message[i]) errors++;
        total += bits.written;
        for (int i = 0; i < SYMBOLS; i++) free(codes[i].bits);
        free(bits.data); release(tree); free(message);
    }
    printf("bits: %d\nerrors: %d\n", total, errors);
}
