// modes: mixed comp evict
// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED -XX:ReservedCodeCacheSize=128k
// evict flags: -XX:HearthStressInterval=1 -Xjit:count=5,profileCount=50
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Code is evicted and moved under many threads, which run, sleep, wait for locks and throw inside it. */
public class EvictionTest {
    static final int THREADS = 24, ROUNDS = 40, DEPTH = 12, LOOP = 300;
    static final Object LOCK = new Object();
    static long guarded;

    record Pair(long wide, double real) {}

    /** Every frame keeps a lock, an object that need not exist and values of each width across the call. */
    static long descend(int depth, long seed, Runnable bottom) {
        if (depth == 0) {
            bottom.run();
            return 0;
        }
        Pair pair = new Pair(seed * depth, depth / 2.0);
        int[] cell = {depth};
        long below;
        synchronized (cell) {
            try {
                below = descend(depth - 1, seed, bottom);
            } catch (IllegalStateException thrown) {
                if (depth < DEPTH / 2) throw thrown;
                below = sumUpTo(depth - 1, seed);
            }
            Expect.that(Thread.holdsLock(cell), "a lock was lost");
        }
        Expect.that(!Thread.holdsLock(cell), "a lock was kept");
        return below + pair.wide + (long) (pair.real * 2) + cell[0];
    }

    static long sumUpTo(int depth, long seed) {
        return (seed + 2) * depth * (depth + 1) / 2;
    }

    static Runnable activity(int kind, int seed) {
        return switch (kind) {
            case 0 -> () -> HotCode.run(seed);
            case 1 -> () -> LockSupport.parkNanos(2_000_000);
            case 2 -> () -> {
                throw new IllegalStateException();
            };
            default -> () -> {
                for (int i = 0; i < LOOP; i++) {
                    synchronized (LOCK) {
                        guarded++;
                        if (i % 100 == 0) Thread.yield();
                    }
                }
            };
        };
    }

    public static void main(String[] args) throws Exception {
        List<Callable<Void>> workers = new ArrayList<>();
        for (int t = 0; t < THREADS; t++) {
            int thread = t;
            workers.add(() -> {
                for (int round = 0; round < ROUNDS; round++) {
                    int seed = thread * ROUNDS + round;
                    long wide = (long) seed << 33;
                    for (int i = 0; i < 20; i++) Expect.equal(sumUpTo(DEPTH, wide), descend(DEPTH, wide, () -> {}));
                    Expect.equal(sumUpTo(DEPTH, wide), descend(DEPTH, wide, activity((thread + round) % 4, seed)));
                    if (seed % 200 == 0) System.gc();
                }
                return null;
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        List<Future<Void>> outcomes = pool.invokeAll(workers);
        pool.shutdown();
        for (Future<Void> outcome : outcomes) outcome.get();
        Expect.equal((long) THREADS * ROUNDS / 4 * LOOP, guarded);
    }
}
