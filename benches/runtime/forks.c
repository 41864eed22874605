/* The twin of forks.bird. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    long n, value, sum = 0;
    if (scanf("%ld", &n) != 1) return 1;
    signal(SIGCHLD, SIG_IGN);
    for (; n > 0; n--) {
        int up[2], down[2];
        if (pipe(up) != 0 || pipe(down) != 0) return 1;
        if (fork() == 0) _exit(write(up[1], &n, sizeof n) != sizeof n);
        close(up[1]);
        close(down[0]);
        if (read(up[0], &value, sizeof value) != sizeof value) return 1;
        close(up[0]);
        close(down[1]);
        sum += value;
    }
    printf("%ld\n", sum);
    return 0;
}
