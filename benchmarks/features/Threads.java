import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/** Locks, hand-offs and the start of threads. */
public class Threads {
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static long shared;
    static int turn;

    static long synchronize(int count) {
        for (int i = 0; i < count; i++) {
            synchronized (monitor) {
                shared += i;
            }
        }
        return count;
    }

    static long lockExplicitly(int count) {
        for (int i = 0; i < count; i++) {
            lock.lock();
            shared += i;
            lock.unlock();
        }
        return count;
    }

    static long takeTurns(int count) throws InterruptedException {
        turn = 0;
        var next = new java.util.concurrent.atomic.AtomicInteger();
        return Bench.inThreads(2, count, share -> {
            int own = next.getAndIncrement();
            for (int i = 0; i < share; i++) {
                synchronized (monitor) {
                    while (turn != own) monitor.wait();
                    turn = 1 - own;
                    monitor.notify();
                }
            }
            return share;
        });
    }

    public static void main(String[] args) throws Throwable {
        Bench.time("synchronized/1", Threads::synchronize);
        Bench.time("ReentrantLock/1", Threads::lockExplicitly);
        StringBuffer buffer = new StringBuffer();
        Bench.time("StringBuffer/1", count -> {
            for (int i = 0; i < count; i++) buffer.append('a').append('b').setLength(0);
            return buffer.length();
        });
        var map = new ConcurrentHashMap<Integer, Integer>();
        for (int threads : new int[] {2, 16}) {
            Bench.time("synchronized/" + threads, count -> Bench.inThreads(threads, count, Threads::synchronize));
            Bench.time("ReentrantLock/" + threads, count -> Bench.inThreads(threads, count, Threads::lockExplicitly));
            Bench.time("ConcurrentHashMap/" + threads, count -> Bench.inThreads(threads, count, share -> {
                for (int i = 0; i < share; i++) map.merge(i & 63, 1, (a, b) -> (a + b) & 63);
                return share;
            }));
        }
        Bench.time("wait-notify/2", Threads::takeTurns);
        for (int threads : new int[] {1, 200}) {
            Bench.time("start/" + threads, count -> {
                for (int i = 0; i < count; i++) Bench.inThreads(threads, threads, share -> share);
                return count;
            });
        }
    }
}
