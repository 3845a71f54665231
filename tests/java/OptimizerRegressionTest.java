// modes: mixed hot starved deoptimize
// mixed flags: -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+VerifyOptimizer -Xjit:profileCount=100,firstOptLevel=hot
// flags: -XX:CompileCommand=dontinline,OptimizerRegressionTest::fail*
/** Shapes of code that the optimizer has got wrong. */
public class OptimizerRegressionTest {
    static Object kept;

    static void failAtTimes(int x) {
        if (x % 3 == 0) throw new IllegalStateException();
    }

    static void handlerWithNoCode(int count) {
        for (int i = 0; i < count; i++) {
            try {
                failAtTimes(i);
            } catch (Throwable ignored) {
                continue;
            }
        }
    }

    synchronized int[] returnsBeforeAndAfterAllocating(int x) {
        if (x % 2 == 0) return null;
        kept = this;
        return new int[] {x};
    }

    int callsIt(int x) {
        int[] result = returnsBeforeAndAfterAllocating(x);
        return result == null ? -1 : result[0];
    }

    // The second handler sees its exception; the first is reached without one being made.
    static String failsOften(int[] array, int index, Object divisor) {
        int result = 1;
        try {
            result += array[index];
            result += 100 / (Integer) divisor;
        } catch (ArrayIndexOutOfBoundsException | NullPointerException | ClassCastException ignored) {
            result = -result;
        } catch (ArithmeticException e) {
            return e.getMessage() + " in " + e.getStackTrace()[0].getMethodName();
        }
        return Integer.toString(result);
    }

    static boolean stores(Object[] array) {
        try {
            array[0] = new int[0];
            return true;
        } catch (ArrayStoreException ignored) {
            return false;
        }
    }

    static int onlyCounts(int from, int to) {
        int up = 7;
        int down = 0;
        for (int i = from; i < to; i++) up += 3;
        for (int i = from; i > to; i--) down--;
        return 31 * up + down;
    }

    static int lengthOr(String text, int otherwise) {
        try {
            return text.length();
        } catch (NullPointerException ignored) {
            return otherwise;
        }
    }

    int cursor;
    byte[] bytes = new byte[64];

    /** A store through the buffer must be seen in the array, and one through `other` in this object. */
    int fillsThroughAliases(OptimizerRegressionTest other) {
        java.nio.ByteBuffer buffer = java.nio.ByteBuffer.wrap(bytes);
        int sum = 0;
        for (cursor = 0; cursor < 16; cursor++) {
            sum += bytes[3];
            buffer.putInt(0, cursor);
            sum += bytes[3];
        }
        for (cursor = 0; cursor < 16; cursor++) other.cursor += 2;
        bytes[3] = 0;
        return sum * 100 + cursor;
    }

    int readsPastTheEnd() {
        try {
            for (cursor = 50; ; ) bytes[0] = bytes[cursor++];
        } catch (ArrayIndexOutOfBoundsException end) {
            return cursor;
        }
    }

    /** The last round leaves compiled code while the boxes are not made yet. */
    static boolean boxesAreSame(int x, long y, boolean isLast) {
        Integer small = x;
        Long wide = y;
        Integer zero = 0;
        kept = null;  // Or it would start the method again.
        if (isLast) kept = new Object[] {small, wide, zero};
        return isLast ? zero == Integer.valueOf(0) && small == Integer.valueOf(x) && wide == Long.valueOf(y) : small + wide == x + y;
    }

    static int comparesBoxes(int x, long y) {
        Integer one = x, other = x;
        Long wide = y;
        kept = wide;
        return (one == other ? 1 : 0) + (wide == Long.valueOf(y) ? 2 : 0) + (one == (Object) one ? 4 : 0);
    }

    static int fillsUntilItOverflows(java.nio.ByteBuffer buffer, int limit) {
        try {
            for (buffer.clear().limit(limit); buffer.hasRemaining(); ) buffer.putInt(buffer.position());
            return buffer.position();
        } catch (java.nio.BufferOverflowException full) {
            return -buffer.position();
        }
    }

    int storesTwice(int[] array, int x) {
        try {
            cursor = 1;
            cursor = 2;
            array[0] = 100 / x;
            cursor = 3;
        } catch (ArithmeticException e) {
            return cursor;
        }
        return cursor;
    }

    /** Leaves a loop that is split in two by each of its exits, with values from either version. */
    static long branchesOnAnInvariant(int[] values, boolean adds, int stop) {
        long total = 1;
        int last = 0;
        for (int value : values) {
            last = value * 3;
            total = adds ? total + last : total * 3 ^ (values[0] = 0);
            if (value == stop) return -total - last;
        }
        return total + last;
    }

    static String choosesAmongFloats(float a, float b, double c, double d) {
        float[] floats = {a > b ? a : b, a < b ? a : b, a > b ? b : a, a >= b ? a : b, !(a < b) ? a : b, a != b ? a : 7};
        double[] doubles = {c > d ? c : d, c < d ? d : c, c <= d ? c : d, !(c >= d) ? c : d, c == d ? 7 : d};
        return java.util.Arrays.toString(floats) + java.util.Arrays.toString(doubles);
    }

    static int sumsThroughAMask(int[] table, int mask) {
        int sum = 0;
        try {
            for (int i = 0; i < 40; i++) sum += table[i & mask] + 1;
        } catch (ArrayIndexOutOfBoundsException end) {
            return -sum;
        }
        return sum;
    }

    static Object newArray(Class<?> component, int length) {
        return java.lang.reflect.Array.newInstance(component, length);
    }

    static void checkRarePaths(OptimizerRegressionTest test) {
        Class<?>[] components = {String.class, Runnable.class, int[].class, long.class, OptimizerRegressionTest.class};
        for (int i = 0; i <= 3001; i++) {
            Expect.equal(i < 3000 ? 40 : -16, sumsThroughAMask(new int[16], i < 3000 ? 15 : i == 3000 ? 31 : -1));
            Class<?> component = components[i < 3000 ? i % 3 : i - 2997];
            Object array = newArray(component, i % 40);
            Expect.that(array.getClass().componentType() == component && java.lang.reflect.Array.getLength(array) == i % 40, "array");
        }
        for (int i = 0; i < 1000; i++) {
            Expect.equal("[2.0, 1.0, 1.0, 2.0, 2.0, 1.0][2.0, 2.0, 1.0, 1.0, 2.0]", choosesAmongFloats(1, 2, 1, 2));
            Expect.equal("[2.0, 1.0, 1.0, 2.0, 2.0, 2.0][2.0, 2.0, 1.0, 1.0, 1.0]", choosesAmongFloats(2, 1, 2, 1));
            Expect.equal("[1.0, 1.0, NaN, 1.0, NaN, NaN][NaN, 1.0, NaN, 1.0, NaN]", choosesAmongFloats(Float.NaN, 1, 1, Double.NaN));
            Expect.equal("[0.0, 0.0, -0.0, -0.0, -0.0, 7.0][0.0, -0.0, -0.0, 0.0, 7.0]", choosesAmongFloats(-0f, 0, -0d, 0));
        }
        var buffer = java.nio.ByteBuffer.allocate(1024);
        for (int i = 0; i <= 3000; i++) {
            boolean isLast = i == 3000;
            Expect.that(boxesAreSame(i % 256 - 128, 127 - i % 256, isLast), "cached boxes");
            int x = i % 600 - 300;
            Expect.equal(x >= -128 && x < 128 ? 7 : 4, comparesBoxes(x, x));
            Expect.equal(5, comparesBoxes(0, 1L << 32));
            Expect.equal(isLast ? -1000 : 1000, fillsUntilItOverflows(buffer, isLast ? 1002 : 1000));
            int[] values = java.util.stream.IntStream.range(0, 20).toArray();
            Expect.equal(new long[] {628, 3486784458L, -196, -177177}[i % 4], branchesOnAnInvariant(values, i % 2 == 0, i % 4 < 2 ? -1 : 10));
            Expect.equal(996, buffer.getInt(996));
            Expect.equal(isLast ? 2 : 3, test.storesTwice(new int[1], isLast ? 0 : 1));
        }
    }

    public static void main(String[] args) {
        checkRarePaths(new OptimizerRegressionTest());
        OptimizerRegressionTest test = new OptimizerRegressionTest();
        for (int i = 0; i < 3000; i++) {
            handlerWithNoCode(4);
            Expect.equal(i % 3 == 0 ? i : 2, lengthOr(i % 3 == 0 ? null : "ab", i));
            Expect.equal(i % 2 == 0 ? 22518 : 22516, test.fillsThroughAliases(i % 2 == 0 ? test : new OptimizerRegressionTest()));
            Expect.equal(65, test.readsPastTheEnd());
            Expect.equal(i % 2 == 0 ? -1 : i, test.callsIt(i));
            Expect.equal("-1", failsOften(null, 0, 1));
            Expect.equal("-1", failsOften(new int[1], 1, 1));
            Expect.equal("-6", failsOften(new int[] {5}, 0, "text"));
            Expect.equal("56", failsOften(new int[] {5}, 0, 2));
            Expect.equal("/ by zero in failsOften", failsOften(new int[] {5}, 0, 0));
            Expect.equal(31 * (7 + 3 * 30), onlyCounts(Integer.MAX_VALUE - 30, Integer.MAX_VALUE));
            Expect.equal(31 * 7 - 30, onlyCounts(Integer.MIN_VALUE + 30, Integer.MIN_VALUE));
            Expect.equal(Math.sqrt(1.0 / (i + 1)), Math.pow(1.0 / (i + 1), 0.5));
            Expect.equal(i % 2 == 0, stores(i % 2 == 0 ? new Object[1] : new String[1]));
            // Only the low bits of these are characters of the strings.
            Expect.equal(-1, "abc".indexOf(Integer.MIN_VALUE + 'b'));
            Expect.equal(-1, "abc".indexOf(0x100 + 'b'));
            Expect.equal(-1, "\u20acbc".indexOf(Integer.MIN_VALUE + 'b'));
        }
    }
}
