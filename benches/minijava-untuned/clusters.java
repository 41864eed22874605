// Groups points in space by k-means, starting afresh several times and keeping the tightest grouping.
class Clusters {
    private static int seed = 5;
    public static int random(int bound) {
        seed = seed * 69069 + 1;
        int value = seed / 65536 + 32768;
        return value - value / bound * bound;
    }
    public static int noise() { return random(120) + random(120) - 119; }
    public static int nearest(Cluster[] clusters, Point point) {
        int best = 0, least = clusters[0].distanceTo(point), k = 1;
        while (k < clusters.length) {
            int distance = clusters[k].distanceTo(point);
            if (distance < least) { least = distance; best = k; } else {}
            k = k + 1;
        }
        return best;
    }
    // Gives the sum of the squared distances once no centre moves.
    public static int group(Point[] points, int count) {
        Cluster[] clusters = new Cluster[count];
        int k = 0, spread = 0, rounds = 0;
        while (k < count) { clusters[k] = new Cluster().init(points[random(points.length)]); k = k + 1; }
        boolean moved = true;
        while (moved && rounds < 100) {
            int i = 0;
            spread = 0;
            while (i < points.length) {
                spread = spread + clusters[nearest(clusters, points[i])].add(points[i]);
                i = i + 1;
            }
            moved = false;
            k = 0;
            while (k < count) { if (clusters[k].recentre()) moved = true; else {} k = k + 1; }
            rounds = rounds + 1;
        }
        return spread;
    }
    public static void main(String[] args) {
        int tries = Integer.parseInt(args[0]), count = 12, i = 0;
        Point[] sources = new Point[count], points = new Point[10000];
        while (i < count) { sources[i] = new Point().init(random(600), random(600), random(600)); i = i + 1; }
        i = 0;
        while (i < points.length) {
            points[i] = sources[random(count)].plus(new Point().init(noise(), noise(), noise()));
            i = i + 1;
        }
        int best = 2147483647, checksum = 0;
        while (tries > 0) {
            int spread = group(points, count);
            if (spread < best) best = spread; else {}
            checksum = checksum * 31 + spread;
            tries = tries - 1;
        }
        System.out.print("tightest: "); System.out.println(best);
        System.out.print("checksum: "); System.out.println(checksum);
    }
}
class Point {
    int x;
    int y;
    int z;
    public Point init(int a, int b, int c) { x = a; y = b; z = c; return this; }
    public int getX() { return x; }
    public int getY() { return y; }
    public int getZ() { return z; }
    public Point plus(Point other) { return new Point().init(x + other.getX(), y + other.getY(), z + other.getZ()); }
    public Point over(int n) { return new Point().init(x / n, y / n, z / n); }
    public int distanceTo(Point other) {
        int dx = x - other.getX(), dy = y - other.getY(), dz = z - other.getZ();
        return dx * dx + dy * dy + dz * dz;
    }
}
class Cluster {
    Point centre;
    Point sum;
    int members;
    public Cluster init(Point start) { centre = start; sum = new Point(); members = 0; return this; }
    public int distanceTo(Point point) { return centre.distanceTo(point); }
    public int add(Point point) { sum = sum.plus(point); members = members + 1; return this.distanceTo(point); }
    public boolean recentre() {
        if (members == 0) return false; else {}
        Point old = centre;
        this.init(sum.over(members));
        return this.distanceTo(old) > 0;
    }
}
// args: 160
// out: tightest: 68102539
// out: checksum: -1929583608
