import java.util.Arrays;

/**
 * What generated programs extend, and their driver. A program is called many times: first with tame inputs, on which
 * the compiler speculates, then in phases that bring corner values, aliased, short or null arrays and new classes.
 */
abstract class Program {
    static final int ROUNDS = 132;
    static final int TAME_ROUNDS = 60;
    static final int ROUNDS_PER_PHASE = 18;
    static final long[] WHOLE_CORNERS = {
        0, 1, -1, 2, 31, 32, 33, 63, 64, 127, 128, -128, 255, 256, 32767, -32768, 65535, Integer.MAX_VALUE,
        Integer.MIN_VALUE, Integer.MAX_VALUE - 1, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] REAL_CORNERS = {
        0.0, -0.0, 1, -1, 0.5, -2.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE,
        Float.MIN_VALUE, Float.MAX_VALUE, Double.MAX_VALUE, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 16777217};

    static class Cell {
        int i;
        long l;
        double d;
        float f;
        byte b;
        char c;
        Cell next;

        Cell(int i, long l) {
            this.i = i;
            this.l = l;
        }

        synchronized int add(int amount) {
            if (amount == Integer.MIN_VALUE) throw new Failure(i);
            return i += amount;
        }
    }

    record Pair(int first, long second) {}

    static final class Failure extends RuntimeException {
        final int code;

        Failure(int code) {
            super(null, null, false, false);
            this.code = code;
        }
    }

    interface Operation {
        int apply(int x);

        default int twice(int x) { return apply(apply(x)); }
    }

    abstract static class Shape implements Operation {
        int size = 3;

        long weigh(long x) { return x + size; }
    }

    static class Square extends Shape {
        public int apply(int x) { return x * size; }
    }

    static final class Tile extends Square {
        long weigh(long x) { return x ^ size++; }
    }

    static final class Circle extends Shape {
        public int apply(int x) { return 1000 / x; }
    }

    static final class Line extends Shape {
        public synchronized int apply(int x) { return x - size; }

        public int twice(int x) { return -x; }
    }

    static int si;
    static long sl;
    static Cell escaped;
    int gi;
    volatile int gv;
    long gl;
    float gf;
    double gd;
    byte gb;
    short gs;
    char gc;
    int[] ia, ib;
    long[] la, lb;
    float[] fa, fb;
    double[] da, db;
    byte[] ba, bb;
    short[] sa, sb;
    char[] ca, cb;
    int[][] grid;
    Object[] things;
    Shape shape;
    Object thing;
    Cell cell = new Cell(1, 2);
    Program peer = this;

    private long random;
    private long hash;

    abstract long run(int n, int phase, int i0, int i1, long l0, float f0, double d0);

    int step(int x) { return x + 1; }

    /** Never inlined: the driver's command line says so. */
    static int opaque(Cell cell) { return cell.i++ + (cell.next != null ? cell.next.i : 0); }

    /** Always interpreted, likewise. */
    static int interpreted(int x, long y, double z, int a, float b, long c, int d, double e) {
        if (x == -1) throw new Failure(a);
        return x + (int) y + (int) z + a + (int) b + (int) c + d + (int) e;
    }

    private long next() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return random ^ random >>> 29;
    }

    private int below(int limit) { return (int) ((next() >>> 33) % limit); }

    private long whole(int phase) {
        if (phase == 0) return 1 + below(200);
        return below(2) == 0 ? WHOLE_CORNERS[below(WHOLE_CORNERS.length)] : next() >> below(64);
    }

    private double real(int phase) {
        return phase > 0 && below(4) == 0 ? REAL_CORNERS[below(REAL_CORNERS.length)] : (below(4001) - 2000) / 7.0;
    }

    private void mix(long value) { hash = Long.rotateLeft(hash, 23) * 0x9E3779B97F4A7C15L + value; }

    private void fillArrays(int phase, int length) {
        ia = new int[length];
        la = new long[length];
        fa = new float[length];
        da = new double[length];
        ba = new byte[length];
        sa = new short[length];
        ca = new char[length];
        for (int i = 0; i < length; i++) {
            long value = phase == 0 ? next() >> 53 : whole(phase);
            ca[i] = (char) (sa[i] = (short) (ia[i] = (int) (la[i] = value)));
            ba[i] = (byte) value;
            fa[i] = (float) (da[i] = real(phase));
        }
        boolean aliased = phase > 1 && below(2) == 0;
        int other = phase > 2 ? length - below(12) : length;
        ib = aliased ? ia : Arrays.copyOfRange(ia, 3, other + 3);
        lb = aliased ? la : Arrays.copyOfRange(la, 3, other + 3);
        fb = aliased ? fa : Arrays.copyOfRange(fa, 3, other + 3);
        db = aliased ? da : Arrays.copyOfRange(da, 3, other + 3);
        bb = aliased ? ba : Arrays.copyOfRange(ba, 3, other + 3);
        sb = aliased ? sa : Arrays.copyOfRange(sa, 3, other + 3);
        cb = aliased ? ca : Arrays.copyOfRange(ca, 3, other + 3);
        grid = new int[][] {new int[length], ia, new int[other], phase == 4 ? null : ib};
        things = phase > 2 && below(2) == 0 ? new Square[4] : new Object[4];
    }

    private void mixArrays() {
        mix(Arrays.hashCode(ia) + 3 * Arrays.hashCode(la) + 5 * Arrays.hashCode(fa) + 7 * Arrays.hashCode(da));
        mix(Arrays.hashCode(ib) + 3 * Arrays.hashCode(lb) + 5 * Arrays.hashCode(fb) + 7 * Arrays.hashCode(db));
        mix(Arrays.hashCode(ba) + 3 * Arrays.hashCode(sa) + 5 * Arrays.hashCode(ca) + 7 * Arrays.hashCode(grid[0]));
        mix(Arrays.hashCode(bb) + 3 * Arrays.hashCode(sb) + 5 * Arrays.hashCode(cb) + 7 * Arrays.hashCode(grid[2]));
    }

    private void mixCells(Cell first) {
        int left = 3;
        for (Cell at = first; at != null && left-- > 0; at = at.next) {
            mix(at.i + 3 * at.l + 5 * Double.doubleToLongBits(at.d) + 7L * Float.floatToIntBits(at.f));
            mix(at.b + 9 * at.c);
            mix(Thread.holdsLock(at) ? 1 : 0);
        }
    }

    private void mixException(RuntimeException e) {
        mix(e instanceof Failure failure ? failure.code : e.getClass().getName().hashCode());
        for (StackTraceElement frame : e.getStackTrace()) {
            if (frame.getClassName().equals(getClass().getName())) mix(frame.getLineNumber());
        }
    }

    private void playRound(int phase, int length) {
        int kind = phase == 0 ? 0 : below(phase + 1);
        shape = kind == 0 ? new Square() : kind == 1 ? new Tile() : kind == 2 ? new Circle()
                : kind == 3 ? new Line() : null;
        thing = phase > 1 && below(4) == 0 ? new Object[] {"text", 7, new int[1], null}[below(4)] : shape;
        int n = phase < 2 ? length - 8 - below(8) : phase == 2 ? below(length - 7) : length + 3 - below(16);
        try {
            mix(run(n, phase, (int) whole(phase), (int) whole(phase), whole(phase), (float) real(phase), real(phase)));
        } catch (RuntimeException e) {
            mixException(e);
        }
        mix(si + 3 * sl + 5L * gi + 7 * gl + 9L * gv + 11 * gb + 13 * gs + 15 * gc + (Thread.holdsLock(this) ? 1 : 0));
        mix(Double.doubleToLongBits(gd) + Float.floatToIntBits(gf));
        mixCells(cell);
        mixCells(escaped);
    }

    private long play(long seed, boolean shows) {
        random = seed;
        si = 0;
        sl = 0;
        escaped = null;
        int length = 24 + below(below(4) == 0 ? 200 : 50);
        int phase = -1;
        for (int round = 0; round < ROUNDS; round++) {
            int now = round < TAME_ROUNDS ? 0 : 1 + (round - TAME_ROUNDS) / ROUNDS_PER_PHASE;
            if (now != phase) fillArrays(phase = now, length);
            playRound(phase, length);
            if (shows) System.out.println("round " + round + " " + hash);
            if (round % ROUNDS_PER_PHASE == (TAME_ROUNDS - 1) % ROUNDS_PER_PHASE) mixArrays();
        }
        return hash;
    }

    /** Prints a line for each program from the first seed up to the second; with -Drounds=true, for each round. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (int seed = Integer.parseInt(arguments[0]); seed < Integer.parseInt(arguments[1]); seed++) {
            Program program = (Program) Class.forName("G" + seed).getDeclaredConstructor().newInstance();
            System.out.println(seed + " " + program.play(seed, Boolean.getBoolean("rounds")));
        }
    }
}
