#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
static int seed = 5;
static int rnd(int bound) { seed = seed * 69069 + 1; return (seed / 65536 + 32768) % bound; }
static int noise(void) { return rnd(120) + rnd(120) - 119; }
typedef struct { int x, y, z; } Point;
typedef struct { Point centre, sum; int members; } Cluster;
static Point plus(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Point over(Point a, int n) { return (Point){a.x / n, a.y / n, a.z / n}; }
static int distance(Point a, Point b) {
    int dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
    return dx * dx + dy * dy + dz * dz;
}
static int add(Cluster *c, Point p) { c->sum = plus(c->sum, p); c->members++; return distance(c->centre, p); }
static bool recentre(Cluster *c) {
    if (c->members == 0) return false;
    Point old = c->centre;
    *c = (Cluster){.centre = over(c->sum, c->members)};
    return distance(c->centre, old) > 0;
}
static int nearest(Cluster *clusters, int count, Point p) {
    int best = 0, least = distance(clusters[0].centre, p);
    for (int k = 1; k < count; k++) {
        int d = distance(clusters[k].centre, p);
        if (d < least) { least = d; best = k; }
    }
    return best;
}
static int group(Point *points, int n, int count) {
    Cluster *clusters = calloc(count, sizeof *clusters);
    for (int k = 0; k < count; k++) clusters[k].centre = points[rnd(n)];
    int spread = 0;
    bool moved = true;
    for (int rounds = 0; moved && rounds < 100; rounds++) {
        spread = 0;
        for (int i = 0; i < n; i++) spread += add(&clusters[nearest(clusters, count, points[i])], points[i]);
        moved = false;
        for (int k = 0; k < count; k++) if (recentre(&clusters[k])) moved = true;
    }
    free(clusters);
    return spread;
}
int main(int argc, char **argv) {
    int count = 12, n = 10000, best = INT_MAX, checksum = 0;
    Point *sources = malloc(count * sizeof(Point)), *points = malloc(n * sizeof(Point));
    for (int i = 0; i < count; i++) { int x = rnd(600), y = rnd(600), z = rnd(600); sources[i] = (Point){x, y, z}; }
    for (int i = 0; i < n; i++) {
        Point source = sources[rnd(count)];
        int x = noise(), y = noise(), z = noise();
        points[i] = plus(source, (Point){x, y, z});
    }
    for (int tries = atoi(argv[1]); tries > 0; tries--) {
        int spread = group(points, n, count);
        if (spread < best) best = spread;
        checksum = checksum * 31 + spread;
    }
    printf("tightest: %d\nchecksum: %d\n", best, checksum);
}
