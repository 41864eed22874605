/* The twin of stream.bird. */
#include <stdio.h>
#include <unistd.h>

int main(void) {
    long n, value, sum = 0;
    int ends[2];
    if (scanf("%ld", &n) != 1 || pipe(ends) != 0) return 1;
    if (fork() == 0) {
        for (value = n; value > 0; value--)
            if (write(ends[1], &value, sizeof value) != sizeof value) _exit(1);
        _exit(0);
    }
    close(ends[1]);
    for (; n > 0; n--) {
        if (read(ends[0], &value, sizeof value) != sizeof value) return 1;
        sum += value;
    }
    printf("%ld\n", sum);
    return 0;
}
