#include <stdio.h>

static double fibonacci(double n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) { printf("%f\n", fibonacci(40)); }
