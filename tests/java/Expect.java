import java.util.Arrays;
import java.util.Objects;

/** Assertions for the Java tests. Each test is a program that ends with an uncaught error if one fails. */
final class Expect {
    interface Action {
        void run() throws Throwable;
    }

    private Expect() {}

    static void that(boolean condition, String what) {
        if (!condition) throw new AssertionError(what);
    }

    /** Compares arrays by their contents. */
    static void equal(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected, actual: " + Arrays.deepToString(new Object[] {expected, actual}));
        }
    }

    static <T extends Throwable> T thrown(Class<T> type, Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            if (thrown.getClass() == type) return type.cast(thrown);
            throw new AssertionError("expected " + type.getName(), thrown);
        }
        throw new AssertionError("expected " + type.getName());
    }

    static void thrown(Class<? extends Throwable> type, String message, Action action) {
        equal(message, thrown(type, action).getMessage());
    }
}
