#include <math.h>
#include <stdio.h>

static double square(double x) { return x * x; }
static double fraction(double x) { return x - floor(x); }
static int ring(double x, double y, double z) { return square(sqrt(square(x) + square(y)) - 2) + square(z) < 0.64; }
static int ball(double x, double y, double z) { return square(x) + square(y) + square(z) < 1; }
static int notch(double x, double y) { return fabs(y) < 0.5 && 0 < x; }
static int inside(double x, double y, double z) { return (ring(x, y, z) && !notch(x, y)) || ball(x, y, z); }

static double hits(double samples) {
    double count = 0;
    for (double i = 1; i <= samples; i++) {
        double x = 6 * fraction(i * 0.8191725134) - 3;
        double y = 6 * fraction(i * 0.6710436067) - 3;
        double z = 2 * fraction(i * 0.5497004779) - 1;
        if (inside(x, y, z)) count++;
    }
    return count;
}

int main(void) { printf("%f\n", 72 * hits(40000000) * 0.000000025); }
