import java.lang.StackWalker.Option;
import java.security.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Stack traces, StackWalker, callers and access-control contexts. */
@SuppressWarnings("removal")
public class StackTest {
    static class Custom extends RuntimeException {
        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static class Callee {
        static Class<?> caller() {
            return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
        }
    }

    static StackTest none;
    int[][] rows = new int[1][];

    static <T> T below(int depth, Supplier<T> body) {
        return depth == 0 ? body.get() : below(depth - 1, body);
    }

    static void traces() {
        StackTraceElement top = new Custom().getStackTrace()[0];
        Expect.that(top.toString().matches("StackTest.traces\\(StackTest.java:\\d+\\)"), top.toString());
        Expect.equal("app", top.getClassLoaderName());
        Expect.equal(1024, below(1100, Throwable::new).getStackTrace().length);
        Expect.equal("below", below(0, Throwable::new).getStackTrace()[0].getMethodName());
        Throwable fromNative = Expect.thrown(NullPointerException.class, () -> System.arraycopy(null, 0, null, 0, 0));
        Expect.equal("java.base/java.lang.System.arraycopy(Native Method)", fromNative.getStackTrace()[0].toString());
        Expect.equal(null, fromNative.getMessage());
        Expect.thrown(NullPointerException.class, "Cannot read field \"rows\" because \"StackTest.none\" is null",
                () -> none.rows[0] = null);
        Expect.thrown(NullPointerException.class, "Cannot store to int array because \"rows[0]\" is null",
                () -> new StackTest().rows[0][0] = 1);
        Expect.thrown(NullPointerException.class, null,
                () -> Optional.of("").map(text -> none).orElseThrow(NullPointerException::new));
    }

    static void walks() throws Exception {
        List<StackWalker.StackFrame> frames =
                below(100, () -> StackWalker.getInstance().walk(stream -> stream.toList()));
        Expect.equal(104, frames.size());
        Expect.equal("walks", frames.get(102).toStackTraceElement().getMethodName());
        long shown =
                below(100, () -> StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES).walk(stream -> stream.count()));
        Expect.equal(105L, shown);
        Expect.equal(StackTest.class, Callee.caller());
        Expect.equal(StackTest.class, Callee.class.getDeclaredMethod("caller").invoke(null));
        Class<?>[] context = new SecurityManager() {
            Class<?>[] context() {
                return getClassContext();
            }
        }.context();
        Expect.equal(StackTest.class, context[1]);
    }

    static void otherThreads() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        Thread waiter = new Thread(() -> Expect.thrown(InterruptedException.class, release::await));
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        Expect.equal("park", waiter.getStackTrace()[0].getMethodName());
        Expect.that(Thread.getAllStackTraces().containsKey(waiter), "listed");
        waiter.interrupt();
        waiter.join();
        Expect.equal(0, waiter.getStackTrace().length);
    }

    static void contexts() {
        Permission permission = new RuntimePermission("anything");
        Expect.thrown(AccessControlException.class, () -> AccessController.checkPermission(permission));
        Permission exit = new RuntimePermission("exitVM.0");
        AccessController.checkPermission(exit);
        AccessControlContext nothing =
                new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        PrivilegedAction<AccessControlContext> current = AccessController::getContext;
        Expect.thrown(AccessControlException.class,
                () -> AccessController.doPrivileged(current, nothing).checkPermission(exit));
    }

    public static void main(String[] args) throws Exception {
        traces();
        walks();
        otherThreads();
        contexts();
    }
}
