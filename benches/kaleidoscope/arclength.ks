# Measures cubic Bezier curves by halving each until its pieces are nearly straight.
extern sqrt(x);
def binary : 1 (a b) b;
def binary ~ 30 (a b) 0.5 * (a + b);

def distance(ax ay bx by) var dx = bx - ax, dy = by - ay in sqrt(dx * dx + dy * dy);

def length(ax ay bx by cx cy dx dy)
  var chord = distance(ax, ay, dx, dy),
      hull = distance(ax, ay, bx, by) + distance(bx, by, cx, cy) + distance(cx, cy, dx, dy) in
    if hull - chord < 0.00000001 then chord ~ hull
    else var px = ax ~ bx, py = ay ~ by, qx = bx ~ cx, qy = by ~ cy, rx = cx ~ dx, ry = cy ~ dy,
             sx = px ~ qx, sy = py ~ qy, tx = qx ~ rx, ty = qy ~ ry, mx = sx ~ tx, my = sy ~ ty in
      length(ax, ay, px, py, sx, sy, mx, my) + length(mx, my, tx, ty, rx, ry, dx, dy);

def family(n)
  var total = 0 in
    (for i = 1, i < n in
      for j = 1, j < n in
        total = total + length(0, 0, 0.1 * i, 3, 5, 2 - 0.1 * j, 8, 1)) :
    total;

family(135);
# out: 193836.572789
