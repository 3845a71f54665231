import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** JNI as a third-party library uses it. JniTest.cpp is that library. */
public class JniTest {
    static class Base {
        static long counter = 1;
        boolean flag;
        double ratio = 0.5;
        Object link;

        Base(byte small, float fraction) {
            ratio = small * fraction;
        }

        String describe(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) {
            return "" + z + " " + b + " " + (int) c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + o;
        }
    }

    static class Derived extends Base {
        Derived() {
            super((byte) 0, 0);
        }

        @Override
        String describe(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) {
            return "derived";
        }
    }

    static class Loose {}

    static native double sum(int a, float b, long c, double d, byte e, char f, short g, boolean h, float i, double j,
            float k, double l, float m, double n, float o, int p, int[] q);

    static native int over_loaded(int value);

    static native int over_loaded(String[] value);

    static native int registered();

    static native void missing();

    static native String[] calls(Base target);

    static native Base construct();

    static native void fields(Base target);

    static native String strings(String text);

    static native void arrays(int[] numbers, Runnable collect);

    static native void misuse(int kind, Object argument);

    static native boolean references(Runnable collect);

    static native ByteBuffer wrap(ByteBuffer direct);

    static native Object reflect(Object member);

    static native Class<?> define(ClassLoader loader, byte[] bytes);

    static native String fromAttachedThread();

    synchronized native boolean holdsLocks(Object other);

    static String threadName() {
        return Thread.currentThread().getName();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("JniTest");
        for (int round = 0; round < 3000; round++) {
            Expect.equal(65657.0, sum(1, 2, 3, 4, (byte) -5, '\uffff', (short) -7, true, 9, 10, 11, 12, 13, 14, 15, 22,
                    new int[17]));
            Expect.equal(7 + 2, over_loaded(7) + over_loaded(new String[2]));
        }
        Expect.equal(42, registered());
        Expect.thrown(UnsatisfiedLinkError.class, "'void JniTest.missing()'", JniTest::missing);

        String all = "true -1 65535 -2 3 1099511627776 1.5 2.5 text";
        Expect.equal(new String[] {"derived", all, all}, calls(new Derived()));
        Base made = construct();
        Expect.equal(-3.0, made.ratio);
        fields(made);
        Expect.that(made.flag && made.ratio == -6 && made.link == made && Base.counter == 2, "fields");

        Expect.equal("a\0é|a\0é|\0é|5", strings("a\0é"));
        Expect.equal("a😀|a😀|😀|7", strings("a😀"));
        int[] numbers = {1, 2, 3, 4};
        arrays(numbers, System::gc);
        Expect.equal(new int[] {10, 2, 10, 40}, numbers);

        Expect.thrown(IllegalStateException.class, "thrown", () -> misuse(0, null));
        Expect.thrown(NoClassDefFoundError.class, "no/Such", () -> misuse(1, null));
        Expect.thrown(NoSuchMethodError.class, () -> misuse(2, ""));
        Expect.thrown(NoSuchFieldError.class, () -> misuse(3, made));
        Expect.thrown(ArrayIndexOutOfBoundsException.class, () -> misuse(4, numbers));
        Expect.thrown(ArrayStoreException.class, () -> misuse(5, new String[1]));
        Expect.thrown(StringIndexOutOfBoundsException.class, () -> misuse(6, "ab"));
        Expect.thrown(IllegalMonitorStateException.class, () -> misuse(7, made));
        Expect.thrown(InstantiationException.class, () -> misuse(8, Number.class));

        Expect.that(references(System::gc), "references");
        ByteBuffer direct = ByteBuffer.allocateDirect(8).put(4, (byte) 9);
        ByteBuffer half = wrap(direct);
        Expect.that(half.capacity() == 4 && half.get(0) == direct.get(4), "direct buffer");
        Expect.equal(null, wrap(ByteBuffer.allocate(8)));
        for (Object member : Arrays.asList(String.class.getMethod("length"), Base.class.getDeclaredField("ratio"))) {
            Expect.equal(member, reflect(member));
        }
        ClassLoader loader = new ClassLoader(null) {};
        try (InputStream bytes = JniTest.class.getResourceAsStream("JniTest$Loose.class")) {
            Expect.equal(loader, define(loader, bytes.readAllBytes()).getClassLoader());
        }
        Expect.equal("attached", fromAttachedThread());
        Expect.that(new JniTest().holdsLocks(made) && !Thread.holdsLock(made), "locks");
    }
}
