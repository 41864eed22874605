// Compresses messages with a Huffman code, expands them again and checks the result.
class Huffman {
    private static int seed = 2024;
    public static int random(int bound) {
        seed = seed * 1664525 + 1013904223;
        int value = seed / 65536 + 32768;
        return value - value / bound * bound;
    }
    public static int lightest(Tree[] forest, int count) {
        int best = 0, i = 1;
        while (i < count) {
            if (forest[i].getWeight() < forest[best].getWeight()) best = i; else {}
            i = i + 1;
        }
        return best;
    }
    public static Tree build(int[] message, int symbols) {
        int[] counts = new int[symbols];
        int i = 0;
        while (i < message.length) { counts[message[i]] = counts[message[i]] + 1; i = i + 1; }
        Tree[] forest = new Tree[symbols];
        i = 0;
        while (i < symbols) { forest[i] = new Leaf().init(i, counts[i] + 1); i = i + 1; }
        int count = symbols;
        while (count > 1) {
            int first = lightest(forest, count);
            Tree left = forest[first];
            count = count - 1;
            forest[first] = forest[count];
            int second = lightest(forest, count);
            forest[second] = new Fork().init(left, forest[second]);
        }
        return forest[0];
    }
    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]), total = 0, errors = 0;
        while (rounds > 0) {
            int[] message = new int[20000];
            int i = 0;
            while (i < message.length) { message[i] = random(1 + random(1 + random(96))); i = i + 1; }
            Tree tree = build(message, 96);
            int[][] codes = new int[96][0];
            tree.assign(codes, new int[96], 0);
            Bits bits = new Bits().init(message.length * 8);
            i = 0;
            while (i < message.length) { bits.write(codes[message[i]]); i = i + 1; }
            i = 0;
            while (i < message.length) {
                if (tree.decode(bits) != message[i]) errors = errors + 1; else {}
                i = i + 1;
            }
            total = total + bits.size();
            rounds = rounds - 1;
        }
        System.out.print("bits: "); System.out.println(total);
        System.out.print("errors: "); System.out.println(errors);
    }
}
class Bits {
    boolean[] data; int written; int position;
    public Bits init(int capacity) { data = new boolean[capacity]; return this; }
    public int size() { return written; }
    public int write(int[] code) {
        int i = 0;
        while (i < code.length) { data[written] = code[i] == 1; written = written + 1; i = i + 1; }
        return written;
    }
    public boolean read() { position = position + 1; return data[position - 1]; }
}
class Tree {
    int weight;
    public int getWeight() { return weight; }
    public int assign(int[][] codes, int[] path, int depth) { return 0; }
    public int decode(Bits bits) { return -1; }
}
class Leaf extends Tree {
    int symbol;
    public Tree init(int s, int w) { symbol = s; weight = w; return this; }
    public int assign(int[][] codes, int[] path, int depth) {
        int[] code = new int[depth];
        int i = 0;
        while (i < depth) { code[i] = path[i]; i = i + 1; }
        codes[symbol] = code;
        return 0;
    }
    public int decode(Bits bits) { return symbol; }
}
class Fork extends Tree {
    Tree left; Tree right;
    public Tree init(Tree l, Tree r) { left = l; right = r; weight = l.getWeight() + r.getWeight(); return this; }
    public int assign(int[][] codes, int[] path, int depth) {
        path[depth] = 0; left.assign(codes, path, depth + 1);
        path[depth] = 1; return right.assign(codes, path, depth + 1);
    }
    public int decode(Bits bits) { if (bits.read()) return right.decode(bits); else return left.decode(bits); }
}
// args: 700
// out: bits: 70396640
// out: errors: 0
