/** Throwing and looking at the stack, so many frames deep. */
public class Exceptions {
    static final RuntimeException MADE = new RuntimeException();

    static long descend(int depth, int count, Bench.Case bottom) throws Throwable {
        return depth == 0 ? bottom.run(count) : descend(depth - 1, count, bottom) + 1;
    }

    static int fall(int depth, boolean isFresh) {
        if (depth == 0) throw isFresh ? new IllegalStateException() : MADE;
        return fall(depth - 1, isFresh) + 1;
    }

    static long catchAll(int count, int depth, boolean isFresh) {
        long caught = 0;
        for (int i = 0; i < count; i++) {
            try {
                fall(depth, isFresh);
            } catch (RuntimeException expected) {
                Bench.sink = expected;
                caught++;
            }
        }
        return caught;
    }

    public static void main(String[] args) throws Throwable {
        for (int depth : new int[] {1, 100}) {
            Bench.time("throw-new/" + depth, count -> catchAll(count, depth, true));
            Bench.time("throw-again/" + depth, count -> catchAll(count, depth, false));
            Bench.time("getStackTrace/" + depth, all -> descend(depth, all, count -> {
                long lines = 0;
                for (int i = 0; i < count; i++) lines += new Throwable().getStackTrace()[0].getLineNumber();
                return lines;
            }));
            Bench.time("StackWalker/" + depth, all -> descend(depth, all, count -> {
                long frames = 0;
                for (int i = 0; i < count; i++) frames += StackWalker.getInstance().walk(java.util.stream.Stream::count);
                return frames;
            }));
        }
        Bench.time("parseInt-fails/1", count -> {
            long failures = 0;
            for (int i = 0; i < count; i++) {
                try {
                    Integer.parseInt("12x");
                } catch (NumberFormatException expected) {
                    failures++;
                }
            }
            return failures;
        });
        String[] sparse = {"a", null, "b", "c"};
        Bench.time("null-caught/1", count -> {
            long length = 0;
            for (int i = 0; i < count; i++) {
                try {
                    length += sparse[i & 3].length();
                } catch (NullPointerException expected) {
                    length += 7;
                }
            }
            return length;
        });
    }
}
