// flags: -XX:CompileCommand=quiet -XX:CompileCommand=exclude,*::setExclusiveOwnerThread
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Starting, waiting, interrupting, suspending and stopping threads. */
@SuppressWarnings({"deprecation", "removal"})
public class ThreadLifeTest {
    static final AtomicReference<Throwable> UNCAUGHT = new AtomicReference<>();

    static Thread start(Expect.Action body) {
        UNCAUGHT.set(null);
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Error error) {
                throw error;
            } catch (Throwable thrown) {
                throw new Error(thrown);
            }
        });
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((source, thrown) -> UNCAUGHT.set(thrown));
        thread.start();
        return thread;
    }

    static Thread once(Thread.State state, Thread thread) {
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void endsWith(Class<?> uncaught, Thread thread) throws InterruptedException {
        thread.join();
        Expect.equal(Thread.State.TERMINATED, thread.getState());
        Expect.equal(null, thread.getThreadGroup());
        Expect.equal(uncaught, UNCAUGHT.get() == null ? null : UNCAUGHT.get().getClass());
    }

    static void interruptsWaits() throws Exception {
        Thread sleeper = once(Thread.State.TIMED_WAITING, start(() -> {
            Expect.thrown(InterruptedException.class, "sleep interrupted", () -> Thread.sleep(Long.MAX_VALUE));
            Expect.equal(false, Thread.interrupted());
        }));
        sleeper.interrupt();
        endsWith(null, sleeper);
        Thread parked = once(Thread.State.TIMED_WAITING, start(() -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.parkUntil(Long.MAX_VALUE);
            LockSupport.park();
        }));
        parked.interrupt();
        endsWith(null, parked);

        LockSupport.unpark(Thread.currentThread());
        long before = System.nanoTime();
        Thread.sleep(20);
        Expect.that(System.nanoTime() - before >= 20_000_000, "a permit cut a sleep short");
        LockSupport.park();
    }

    static void suspendsAndStops() throws Exception {
        AtomicLong progress = new AtomicLong();
        Thread spinner = start(() -> {
            while (true) progress.incrementAndGet();
        });
        while (progress.get() == 0) Thread.yield();
        spinner.suspend();
        long frozen = progress.get();
        System.gc();
        Thread.sleep(20);
        Expect.equal(frozen, progress.get());
        spinner.resume();
        while (progress.get() == frozen) Thread.yield();
        spinner.stop();
        endsWith(ThreadDeath.class, spinner);
        Thread sleeper = once(Thread.State.TIMED_WAITING, start(() -> Thread.sleep(Long.MAX_VALUE)));
        sleeper.stop();
        endsWith(ThreadDeath.class, sleeper);
    }

    static int depth(int reached) {
        try {
            return depth(reached + 1);
        } catch (StackOverflowError overflow) {
            return reached;
        }
    }

    static long depthWithStack(long bytes) throws InterruptedException {
        AtomicLong depth = new AtomicLong();
        Thread thread = new Thread(null, () -> depth.set(depth(0)), "deep", bytes);
        thread.start();
        thread.join();
        return depth.get();
    }

    static void lockDownwards(List<ReentrantLock> locks, int index) {
        locks.get(index).lock();
        lockDownwards(locks, index + 1);
    }

    static void below(int depth, Runnable body) {
        if (depth == 0) body.run();
        else below(depth - 1, body);
    }

    static void overflowLeavesLocksWhole() {
        List<ReentrantLock> locks = new ArrayList<>();
        for (int index = 0; index < 8000; index++) locks.add(new ReentrantLock());
        for (int depth = 0; depth < 30; depth++) {
            below(depth, () -> Expect.thrown(StackOverflowError.class, () -> lockDownwards(locks, 0)));
            for (ReentrantLock lock : locks) {
                if (lock.isLocked()) lock.unlock(); // Throws if it was taken and has no owner.
            }
        }
    }

    public static void main(String[] args) throws Exception {
        FutureTask<Void> locking = new FutureTask<>(ThreadLifeTest::overflowLeavesLocksWhole, null);
        new Thread(null, locking, "locking", 1).start();
        locking.get();
        interruptsWaits();
        suspendsAndStops();
        long shallow = depthWithStack(1);
        Expect.that(shallow > 100 && depthWithStack(16 << 20) > 4 * shallow, "the stack size was not honoured");
        AtomicBoolean ran = new AtomicBoolean();
        Expect.thrown(OutOfMemoryError.class, () -> new Thread(null, () -> ran.set(true), "huge", 1L << 60).start());
        Expect.equal(false, ran.get());
    }
}
