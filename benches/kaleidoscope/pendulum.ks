# Follows a damped, driven pendulum by the fourth-order Runge-Kutta method, for several driving forces.
extern sin(x);
extern cos(x);
extern printd(x);
def binary : 1 (a b) b;
def unary - (x) 0 - x;

def acceleration(t angle speed force) -sin(angle) - 0.5 * speed + force * cos(0.667 * t);

def swing(force h steps)
  var angle = 0.2, speed = 0, half = 0.5 * h, sixth = h * 0.16666666666666666 in
    (for i = 0, i < steps - 1 in
      var t = i * h,
          v1 = speed, a1 = acceleration(t, angle, v1, force),
          v2 = speed + half * a1, a2 = acceleration(t + half, angle + half * v1, v2, force),
          v3 = speed + half * a2, a3 = acceleration(t + half, angle + half * v2, v3, force),
          v4 = speed + h * a3, a4 = acceleration(t + h, angle + h * v3, v4, force) in
        angle = angle + sixth * (v1 + 2 * v2 + 2 * v3 + v4) :
        speed = speed + sixth * (a1 + 2 * a2 + 2 * a3 + a4)) :
    angle;

for k = 1, k < 4 in printd(swing(0.25 * k, 0.001, 1300000));
# out: 0.340320
# out: 0.720417
# out: 0.673518
# out: -0.994524
# out: 0.000000
