#include <math.h>
#include <stdio.h>

static double acceleration(double t, double angle, double speed, double force) { return -sin(angle) - 0.5 * speed + force * cos(0.667 * t); }

static double swing(double force, double h, double steps) {
    double angle = 0.2, speed = 0, half = 0.5 * h, sixth = h * 0.16666666666666666;
    for (double i = 0; i < steps; i++) {
        double t = i * h;
        double v1 = speed, a1 = acceleration(t, angle, v1, force);
        double v2 = speed + half * a1, a2 = acceleration(t + half, angle + half * v1, v2, force);
        double v3 = speed + half * a2, a3 = acceleration(t + half, angle + half * v2, v3, force);
        double v4 = speed + h * a3, a4 = acceleration(t + h, angle + h * v3, v4, force);
        angle += sixth * (v1 + 2 * v2 + 2 * v3 + v4);
        speed += sixth * (a1 + 2 * a2 + 2 * a3 + a4);
    }
    return angle;
}

int main(void) {
    for (double k = 1; k <= 4; k++) printf("%f\n", swing(0.25 * k, 0.001, 1300000));
    printf("%f\n", 0.0);
}
