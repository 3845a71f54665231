/** Calls to native code and back. */
public class Jni {
    int field = 1;

    static native int mix(int left, int right);
    native int readField();
    static native int callBack(int count);
    static native long sumCritical(int[] values);
    static native long sumCopy(int[] values);
    static native String echo(String text);

    static int twice(int x) {
        return 2 * x;
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("Jni");
        Jni object = new Jni();
        Bench.time("down", count -> { int sum = 0; for (int i = 0; i < count; i++) sum = mix(sum, i); return sum; });
        Bench.time("field", count -> { int sum = 0; for (int i = 0; i < count; i++) sum += object.readField(); return sum; });
        Bench.time("up", Jni::callBack);
        for (int size : new int[] {8, 4096}) {
            int[] values = java.util.stream.IntStream.range(0, size).toArray();
            String text = "x".repeat(size);
            Bench.time("array-critical/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += sumCritical(values); return sum; });
            Bench.time("array-copy/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += sumCopy(values); return sum; });
            Bench.time("string/" + size, count -> { long sum = 0; for (int i = 0; i < count; i++) sum += echo(text).length(); return sum; });
        }
    }
}
