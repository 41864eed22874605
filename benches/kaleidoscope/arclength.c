#include <math.h>
#include <stdio.h>

static double mid(double a, double b) { return 0.5 * (a + b); }
static double distance(double ax, double ay, double bx, double by) {
    double dx = bx - ax, dy = by - ay;
    return sqrt(dx * dx + dy * dy);
}

static double length(double ax, double ay, double bx, double by, double cx, double cy, double dx, double dy) {
    double chord = distance(ax, ay, dx, dy);
    double hull = distance(ax, ay, bx, by) + distance(bx, by, cx, cy) + distance(cx, cy, dx, dy);
    if (hull - chord < 0.00000001) return mid(chord, hull);
    double px = mid(ax, bx), py = mid(ay, by), qx = mid(bx, cx), qy = mid(by, cy), rx = mid(cx, dx), ry = mid(cy, dy);
    double sx = mid(px, qx), sy = mid(py, qy), tx = mid(qx, rx), ty = mid(qy, ry), mx = mid(sx, tx), my = mid(sy, ty);
    return length(ax, ay, px, py, sx, sy, mx, my) + length(mx, my, tx, ty, rx, ry, dx, dy);
}

static double family(double n) {
    double total = 0;
    for (double i = 1; i <= n; i++)
        for (double j = 1; j <= n; j++) total += length(0, 0, 0.1 * i, 3, 5, 2 - 0.1 * j, 8, 1);
    return total;
}

int main(void) { printf("%f\n", family(135)); }
