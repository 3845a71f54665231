// flags: -Xbatch -Xjit:count=2,profileCount=50,firstOptLevel=hot
// modes: mixed evict
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;

/** What optimized code assumes stops being true while that code is running. */
public final class SpeculationTest {
    static final int WARM_UP = 400;
    static Object sink;

    public static void main(String[] args) throws Throwable {
        for (int round = 0; round < WARM_UP; round++) {
            Expect.equal(10, sumAcrossClassLoad(new Shape(), false));
            Expect.equal(21, lockedAndVirtual(false));
            Expect.equal(3 * 4, escapesInOuterLoop(3, 5));
            Expect.equal(0, sumAcrossRetarget(false));
            Expect.equal(round + 1, ignoringFailure(round));
        }
        Expect.equal(5 + 5 * 100, sumAcrossClassLoad(new Shape(), true));
        Expect.equal(121, lockedAndVirtual(true));
        Expect.that(!Thread.holdsLock(sink), "the lock was released");
        Expect.equal(5 * 7, sumAcrossRetarget(true));
    }

    static class Shape {
        int sides() {
            return 1;
        }
    }

    public static final class Late extends Shape {
        @Override
        int sides() {
            return 100;
        }
    }

    static Shape current;

    static int sumAcrossClassLoad(Shape first, boolean loads) throws ReflectiveOperationException {
        current = first;
        int sum = 0;
        for (int i = 0; i < 10; i++) {
            replaceShape(loads && i == 5);
            sum += current.sides();
        }
        return sum;
    }

    static void replaceShape(boolean now) throws ReflectiveOperationException {
        if (now) current = (Shape) Class.forName("SpeculationTest$Late").getConstructor().newInstance();
    }

    static final class Box {
        Box next;
        int value;

        Box(Box next, int value) {
            this.next = next;
            this.value = value;
        }
    }

    /** The first surprise finds a cycle of objects that were never allocated, one of them locked. */
    static int lockedAndVirtual(boolean surprise) {
        Box inner = new Box(null, 1);
        Box outer = new Box(inner, 20);
        inner.next = outer;
        synchronized (outer) {
            if (surprise) {
                sink = outer;
                Expect.that(Thread.holdsLock(outer) && outer.next.next == outer, "the objects came back whole");
                inner.value += 100;
            }
            return outer.value + outer.next.value;
        }
    }

    /** A field varies in the inner loop, while its holder escapes in the outer one. */
    static int escapesInOuterLoop(int rounds, int steps) {
        Box holder = new Box(new Box(null, 0), 0);
        int sum = 0;
        for (int round = 0; round < rounds; round++) {
            for (int step = 0; step < steps; step++) holder.next = new Box(null, step);
            sink = holder;
            sum += holder.next.value;
        }
        return sum;
    }

    /** The handler needs no code of its own, so the exception goes straight to where the paths meet. */
    static int ignoringFailure(int value) {
        try {
            Thread.sleep(-(value & 1));
        } catch (Throwable expected) {
            // Nothing to do.
        }
        return value + 1;
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle INVOKER = SITE.dynamicInvoker().asType(MethodType.methodType(int.class));

    static int sumAcrossRetarget(boolean retargets) throws Throwable {
        int sum = 0;
        for (int i = 0; i < 10; i++) {
            if (retargets && i == 5) SITE.setTarget(MethodHandles.constant(int.class, 7));
            sum += (int) INVOKER.invokeExact();
        }
        return sum;
    }
}
