/* The C side of foreign.rs. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A frame starts on a multiple of 16 if the call was aligned. */
#define MISALIGNMENT ((uintptr_t)__builtin_frame_address(0) % 16)

static double digits(int count, const double *each) {
    return count == 0 ? 0 : 10 * digits(count - 1, each) + each[count - 1];
}

double misalignment(void) { return MISALIGNMENT; }

double nine(double a, double b, double c, double d, double e, double f, double g, double h, double i) {
    return digits(9, (double[]){a, b, c, d, e, f, g, h, i}) + MISALIGNMENT;
}

double twelve(double a, double b, double c, double d, double e, double f, double g, double h, double i,
              double j, double k, double l) {
    return digits(12, (double[]){a, b, c, d, e, f, g, h, i, j, k, l}) + MISALIGNMENT;
}

/* Through the buffer of stdio. */
double say(double x) {
    printf("said %g\n", x);
    return x;
}

/* Past it. */
double shout(double x) {
    dprintf(STDOUT_FILENO, "shouted %g\n", x);
    return x;
}

static void at_exit(void) { puts("farewell"); }

double farewell(void) { return atexit(at_exit); }

double crash(void) { return *(volatile double *)8; }

/* Names that libm and the compiler might be thought to own. */
double cos(double a, double b) { return a + b; }

double globals(void) { return 3; }

/* It has the name and the arity of one of libm's. */
double floor(double x) { return printf("floor %g\n", x); }
