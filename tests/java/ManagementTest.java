// flags: -Xmx64m -XX:+UseSerialGC
// stress flags: -XX:HearthStressInterval=2000
// Each notification allocates, so at a higher rate collections would breed faster than they are reported.
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.ThreadMXBean;
import com.sun.management.VMOption;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** The beans of java.lang.management report what the program has just done. */
public class ManagementTest {
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static byte[] held;

    static void memory() throws InterruptedException {
        CountDownLatch notified = new CountDownLatch(1);
        CountDownLatch exceeded = new CountDownLatch(1);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, unused) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                if (info.getGcCause().equals("System.gc()") && info.getGcInfo().getId() > 0) notified.countDown();
            }, null, null);
        }
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((notification, unused) -> {
            if (notification.getType().equals(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED)) exceeded.countDown();
        }, null, null);
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                .findFirst().orElseThrow();
        old.setUsageThreshold(16 << 20);

        long allocated = THREADS.getCurrentThreadAllocatedBytes();
        held = new byte[20 << 20];
        Expect.equal(20L, (THREADS.getCurrentThreadAllocatedBytes() - allocated) >> 20);
        System.gc();
        Expect.that(notified.await(60, TimeUnit.SECONDS) && exceeded.await(60, TimeUnit.SECONDS), "notifications");
        Expect.that(old.getCollectionUsage().getUsed() > held.length, "usage after the collection");
        Expect.that(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > held.length, "heap usage");
        long size = held.length;
        held = null;
        System.gc();
        Expect.that(old.getUsage().getUsed() < size && old.getPeakUsage().getUsed() > size, "peak");
        Expect.that(ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > 0, "non-heap usage");
        var full = (com.sun.management.GarbageCollectorMXBean) ManagementFactory.getGarbageCollectorMXBeans().get(1);
        Expect.that(full.getLastGcInfo().getMemoryUsageAfterGc().get(old.getName()).getUsed() < size, "last collection");
    }

    static Thread daemon(Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void deadlock() throws InterruptedException {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Expect.equal(null, THREADS.findDeadlockedThreads());
        Thread parked = daemon(() -> {
            synchronized (monitor) {
                while (!lock.isLocked()) Thread.yield();
                lock.lock();
            }
        });
        Thread blocked = daemon(() -> {
            while (THREADS.getThreadInfo(new long[] {parked.getId()}, true, false)[0].getLockedMonitors().length == 0) {
                Thread.yield();
            }
            lock.lock();
            synchronized (monitor) {
                lock.unlock();
            }
        });
        long[] ids;
        while ((ids = THREADS.findDeadlockedThreads()) == null) Thread.sleep(5);
        Arrays.sort(ids);
        Expect.equal(new long[] {parked.getId(), blocked.getId()}, ids);
        Expect.equal(null, THREADS.findMonitorDeadlockedThreads());

        ThreadInfo[] infos = THREADS.getThreadInfo(ids, true, true);
        Expect.equal(Thread.State.WAITING, infos[0].getThreadState());
        Expect.equal(blocked.getId(), infos[0].getLockOwnerId());
        Expect.equal("ManagementTest", infos[0].getLockedMonitors()[0].getLockedStackFrame().getClassName());
        Expect.equal(System.identityHashCode(monitor), infos[1].getLockInfo().getIdentityHashCode());
        Expect.equal(infos[0].getLockName(), infos[1].getLockedSynchronizers()[0].toString());
        Expect.equal(null, THREADS.getThreadInfo(1L << 40));
        Expect.equal(THREADS.getThreadCount(), THREADS.dumpAllThreads(false, false).length);
        Expect.that(THREADS.getThreadCpuTime(parked.getId()) > 0 && THREADS.getCurrentThreadUserTime() > 0, "CPU time");
    }

    static void ownerOfAwaitedMonitor() throws InterruptedException {
        Object monitor = new Object();
        Thread waiter = new Thread(() -> {
            synchronized (monitor) {
                Expect.thrown(InterruptedException.class, () -> { for (;;) monitor.wait(); });
            }
        });
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        synchronized (monitor) {
            Expect.equal(Thread.currentThread().getName(), ManagementFactory.getThreadMXBean().getThreadInfo(waiter.getId()).getLockOwnerName());
        }
        waiter.interrupt();
        waiter.join();
    }

    static void flags() {
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Expect.equal("true", bean.getVMOption("UseCompressedOops").getValue());
        Expect.equal("8", bean.getVMOption("ObjectAlignmentInBytes").getValue());
        Expect.equal("67108864", bean.getVMOption("MaxHeapSize").getValue());
        Expect.equal(VMOption.Origin.VM_CREATION, bean.getVMOption("UseSerialGC").getOrigin());
        Expect.thrown(IllegalArgumentException.class, () -> bean.getVMOption("NoSuchFlag"));
        Expect.thrown(IllegalArgumentException.class, () -> bean.setVMOption("MaxHeapSize", "1"));
        bean.setVMOption("ShowCodeDetailsInExceptionMessages", "false");
        Expect.equal(null, Expect.thrown(NullPointerException.class, () -> held.clone()).getMessage());
        Expect.that(bean.getDiagnosticOptions().size() > 1, "manageable flags");
        Expect.that(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xmx64m"), "arguments");
    }

    public static void main(String[] args) throws Exception {
        memory();
        deadlock();
        ownerOfAwaitedMonitor();
        flags();
        Expect.that(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 400, "classes");
        Expect.equal(ProcessHandle.current().pid(), ManagementFactory.getRuntimeMXBean().getPid());
    }
}
