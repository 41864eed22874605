#include <math.h>
#include <stdio.h>

static double wave(double x) { return exp(0 - x * .25) * sin(3 * x) + x * x; }

static double integral(double strips, double width) {
    double sum = 0;
    for (double strip = 1; strip <= strips; strip++) sum += wave((strip - .5) * width);
    return sum * width;
}

int main(void) { printf("%f\n", integral(20000000, .0000005)); }
