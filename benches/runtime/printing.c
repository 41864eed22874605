/* The twin of printing.bird. */
#include <stdio.h>

int main(void) {
    long n;
    if (scanf("%ld", &n) != 1) return 1;
    for (; n >= 0; n--) printf("%ld\n", n);
    return 0;
}
