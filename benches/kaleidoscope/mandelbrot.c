#include <stdio.h>

static double stays(double x, double y, double cx, double cy, double rounds) {
    if (4 < x * x + y * y) return 0;
    if (rounds < 1) return 1;
    return stays(x * x - y * y + cx, 2 * x * y + cy, cx, cy, rounds - 1);
}

static double count(double columns, double rows, double spacing) {
    double total = 0;
    for (double row = 0; row <= rows; row++)
        for (double column = 0; column <= columns; column++)
            total += stays(0, 0, column * spacing - 2, row * spacing - 1.25, 250);
    return total;
}

int main(void) { printf("%f\n", count(1200, 1000, .0025)); }
