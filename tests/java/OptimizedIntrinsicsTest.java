// modes: mixed stress
// flags: -XX:-BackgroundCompilation -Xjit:count=10,optLevel=hot -XX:+UnlockDiagnosticVMOptions -XX:+VerifyOptimizer
// stress flags: -XX:HearthStressInterval=61
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/** The library methods that the optimizer builds itself, first in their usual cases and then in the others. */
public class OptimizedIntrinsicsTest {
    static final Random RANDOM = new Random(1);

    static void copy(long[] from, int start, long[] to, int at, int count) {
        System.arraycopy(from, start, to, at, count);
    }

    static void copyFromAny(Object from, char[] to) {
        System.arraycopy(from, 0, to, 0, to.length);
    }

    static void copyReferences(Object[] from, Object[] to) {
        System.arraycopy(from, 0, to, 0, from.length);
    }

    static Number[] duplicate(Number[] original) {
        return original.clone();
    }

    /** Neither array need exist before the copy. */
    static int copyBetweenFreshArrays(int value) {
        int[] from = {1, value, 3};
        int[] to = new int[3];
        int before = to[1];
        System.arraycopy(from, 1, to, 1, 2);
        return before + to[1];
    }

    static void arrays(int length) {
        long[] longs = RANDOM.longs(length + 2).toArray();
        long[] moved = longs.clone();
        copy(moved, 0, moved, 2, length);
        for (int i = 0; i < length; i++) Expect.that(moved[i + 2] == longs[i], "overlapping copy");
        Expect.equal(length == 0 ? -1 : 2, Arrays.mismatch(longs, moved));
        char[] chars = new char[length];
        copyFromAny("x".repeat(length).toCharArray(), chars);
        Expect.equal("x".repeat(length), new String(chars));
        Number[] numbers = new Number[length];
        for (int i = 0; i < length; i++) numbers[i] = 1000L * i;
        Object[] objects = new Object[length];
        copyReferences(duplicate(numbers), objects);
        Expect.that(Arrays.equals(numbers, objects), "copied references");
        Expect.equal(length, copyBetweenFreshArrays(length));
    }

    static void unusualArrays() {
        long[] longs = new long[4];
        Expect.thrown(ArrayIndexOutOfBoundsException.class, () -> copy(longs, 1, longs, 0, Integer.MAX_VALUE));
        Expect.thrown(ArrayIndexOutOfBoundsException.class, () -> copy(longs, 1, longs, 1, -1));
        Expect.thrown(NullPointerException.class, () -> copy(null, 0, longs, 0, 0));
        Expect.thrown(ArrayStoreException.class, () -> copyFromAny(new short[1], new char[1]));
        String[] strings = new String[2];
        Expect.thrown(ArrayStoreException.class, () -> copyReferences(new Object[] {"a", 1}, strings));
        Expect.equal(new String[] {"a", null}, strings);
        Expect.equal(Long[].class, duplicate(new Long[1]).getClass());
    }

    static void strings(int length, char first) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = (char) (first + RANDOM.nextInt(20));
        String text = new String(chars);
        Expect.equal(chars, text.toCharArray());
        Expect.that(text.equals(new StringBuilder().append(chars).toString()), "equal strings");
        Expect.equal(text, new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
        Expect.equal(-1, text.compareTo(text + first));
        if (length == 0) return;
        int at = RANDOM.nextInt(length);
        int distance = first + 20 - chars[at];
        chars[at] += distance;
        String changed = new String(chars);
        Expect.that(!text.equals(changed), "different strings");
        Expect.equal(distance, changed.compareTo(text));
        Expect.equal(at, changed.indexOf(chars[at], at / 2));
        Expect.equal(-1, changed.indexOf(chars[at], at + 1));
    }

    static void objects() {
        Object object = new Object();
        int hash = object.hashCode();
        Expect.that(hash != 0 && hash == System.identityHashCode(object), "identity hash");
        Expect.equal(OptimizedIntrinsicsTest.class, MethodHandles.lookup().lookupClass());
    }

    static double[] elementary(double x) {
        return new double[] {
            Math.sin(x), Math.cos(x), Math.tan(x), Math.log(x), Math.exp(x), Math.pow(x, 2), Math.pow(x, x)
        };
    }

    static void mathematics(double x) {
        double[] strict = {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.log(x), StrictMath.exp(x),
            StrictMath.pow(x, 2), StrictMath.pow(x, x)
        };
        double[] actual = elementary(x);
        for (int i = 0; i < strict.length; i++) {
            boolean isClose = Math.abs(actual[i] - strict[i]) <= Math.ulp(strict[i]);
            Expect.that(isClose || Double.compare(actual[i], strict[i]) == 0, "function " + i + " of " + x);
        }
    }

    protected interface Nested {}

    static int modifiers(Class<?> cls) {
        return cls.getModifiers();
    }

    static void classes() {
        Expect.equal(0x60C, Nested.class.getModifiers());
        Expect.equal(0x60C, modifiers(Nested.class));
        Expect.equal(0x414, modifiers(Nested[].class));
        Expect.equal(0x411, modifiers(int.class));
        Expect.equal(0, modifiers(new Object() {}.getClass()));
    }

    public static void main(String[] args) {
        double[] interpreted = elementary(1.2345);
        for (int round = 0; round < 200; round++) {
            arrays(round % 70);
            strings(round % 70, 'a');
            strings(round % 70, round % 2 == 0 ? '\u00c0' : '\u0410');
            objects();
            classes();
            mathematics(RANDOM.nextGaussian() * 20);
        }
        unusualArrays();
        Expect.equal(0, System.identityHashCode(null));
        Expect.equal(interpreted, elementary(1.2345));
        for (double x : new double[] {0.0, -0.0, 1, -1, 1e300, Double.NaN, 1 / 0.0, -1 / 0.0}) mathematics(x);
        for (double nearRoot : new double[] {0x1.b930d680374c2p151, 0x1.22e6cf95d097ep551, -0x1.8cb6018bdd184p650})
            mathematics(nearRoot);
        Expect.equal(Double.NaN, Math.pow(1, Double.NaN));
        Expect.equal(Double.NaN, Math.pow(-1, 1 / 0.0));
    }
}
