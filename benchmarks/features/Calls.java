import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntUnaryOperator;

/** Reflection, handles, megamorphic calls and type tests. */
public class Calls {
    interface Marked {}

    abstract static class Shape implements IntUnaryOperator {}

    static final Shape[] KINDS = {
        new Shape() { public int applyAsInt(int x) { return x + 1; } },
        new Shape() { public int applyAsInt(int x) { return x + 2; } },
        new Shape() { public int applyAsInt(int x) { return x * 3; } },
        new Tagged(),
        new Shape() { public int applyAsInt(int x) { return x ^ 5; } },
        new Shape() { public int applyAsInt(int x) { return x - 6; } },
        new Shape() { public int applyAsInt(int x) { return x | 7; } },
        new Tagged() { public int applyAsInt(int x) { return x >> 1; } },
    };

    static class Tagged extends Shape implements Marked {
        public int applyAsInt(int x) { return -x; }
    }

    static final MethodHandle TWICE;
    static final VarHandle VALUE, LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, java.nio.ByteOrder.BIG_ENDIAN);

    static {
        try {
            TWICE = MethodHandles.lookup().findStatic(Calls.class, "twice", MethodType.methodType(int.class, int.class));
            VALUE = MethodHandles.lookup().findVarHandle(Calls.class, "value", int.class);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    public int value = 1;

    public static int twice(int x) {
        return 2 * x;
    }

    static void reflection() throws Throwable {
        var method = Calls.class.getMethod("twice", int.class);
        var field = Calls.class.getField("value");
        var constructor = Calls.class.getConstructor();
        Calls object = new Calls();
        var proxy = (IntUnaryOperator) Proxy.newProxyInstance(null, new Class<?>[] {IntUnaryOperator.class}, (self, called, all) -> all[0]);
        Object array = new int[8];
        Bench.time("Method.invoke", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += (int) method.invoke(null, i); return sum; });
        Bench.time("Field.getInt", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += field.getInt(object); return sum; });
        Bench.time("newInstance", count -> { for (int i = 0; i < count; i++) Bench.sink = constructor.newInstance(); return count; });
        Bench.time("getMethod", count -> { for (int i = 0; i < count; i++) Bench.sink = Calls.class.getMethod("twice", int.class); return count; });
        Bench.time("forName", count -> { for (int i = 0; i < count; i++) Bench.sink = Class.forName("java.util.HashMap"); return count; });
        Bench.time("Array.get", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += (int) Array.get(array, i & 7); return sum; });
        Bench.time("Array.newInstance", count -> { for (int i = 0; i < count; i++) Bench.sink = Array.newInstance(KINDS[i & 7].getClass(), 4); return count; });
        Bench.time("Proxy", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += proxy.applyAsInt(i); return sum; });
    }

    static void handles() throws Throwable {
        MethodHandle[] varying = {TWICE, MethodHandles.filterReturnValue(TWICE, TWICE), MethodHandles.identity(int.class), TWICE};
        Calls object = new Calls();
        byte[] bytes = new byte[1024];
        Bench.time("MethodHandle/constant", count -> { long sum = 0; for (int i = 0; i < count; i++) sum ^= (int) TWICE.invokeExact(i) * sum + 1; return sum; });
        Bench.time("MethodHandle/varying", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += (int) varying[i & 3].invokeExact(i); return sum; });
        Bench.time("MethodHandle/converting", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += (long) varying[i & 3].invoke((Integer) i); return sum; });
        Bench.time("MethodHandle/lookup", count -> { for (int i = 0; i < count; i++) Bench.sink = MethodHandles.lookup().findStatic(Calls.class, "twice", TWICE.type()); return count; });
        Bench.time("VarHandle/compareAndSet", count -> { for (int i = 0; i < count; i++) VALUE.compareAndSet(object, 1, 1); return object.value; });
        Bench.time("VarHandle/view", count -> { long sum = 0; for (int i = 0; i < count; i++) sum += (long) LONGS.get(bytes, i & 511); return sum; });
    }

    static void dispatch(int size) throws Throwable {
        Shape[] shapes = new Random(1).ints(size, 0, KINDS.length).mapToObj(kind -> KINDS[kind]).toArray(Shape[]::new);
        IntUnaryOperator[] operators = shapes;
        Object[] objects = shapes, marked = new Marked[2];
        int mask = size - 1;
        Bench.time("virtual/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += shapes[i & mask].applyAsInt(i); return sum; });
        Bench.time("interface/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += operators[i & mask].applyAsInt(i); return sum; });
        Bench.time("instanceof-class/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += objects[i & mask] instanceof Tagged ? 1 : 0; return sum; });
        Bench.time("instanceof-interface/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += objects[i & mask] instanceof Marked ? 1 : 0; return sum; });
        Bench.time("array-store/" + size, count -> { for (int i = 0; i < count; i++) marked[i & 1] = KINDS[3 + (i & mask & 4)]; return Arrays.asList(marked).indexOf(null); });
    }

    public static void main(String[] args) throws Throwable {
        reflection();
        handles();
        for (int size : new int[] {16, 65536}) dispatch(size);
    }
}
