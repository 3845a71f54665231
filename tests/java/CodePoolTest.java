// modes: mixed comp
// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// mixed flags: -XX:ReservedCodeCacheSize=8m -XX:+SegmentedCodeCache -Dpool=profiled
// comp flags: -XX:ReservedCodeCacheSize=8m
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** The code cache's memory pools, segmented or not. */
public class CodePoolTest {
    static final boolean SEGMENTED = System.getProperty("pool") != null;

    static List<MemoryPoolMXBean> pools(String prefix) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().startsWith(prefix)).toList();
    }

    static class Smallest {
        public static void main(String[] args) {
            for (int seed = 0; seed < 200; seed++) HotCode.run(seed);
            long used = 0;
            for (MemoryPoolMXBean pool : pools("Code")) {
                used += pool.getUsage().getUsed();
                Expect.that(pool.getPeakUsage().getUsed() <= 64 << 10, pool.getName());
            }
            Expect.that(used > 0 && used <= 64 << 10, "the pools hold " + used);
        }
    }

    static void listing() {
        List<String> segments = List.of("CodeHeap 'non-nmethods'", "CodeHeap 'profiled nmethods'", "CodeHeap 'non-profiled nmethods'");
        Expect.equal(SEGMENTED ? segments : List.of("CodeCache"), pools("Code").stream().map(MemoryPoolMXBean::getName).toList());
        for (MemoryPoolMXBean pool : pools("Code")) {
            Expect.equal(MemoryType.NON_HEAP, pool.getType());
            Expect.equal(new String[] {"CodeCacheManager"}, pool.getMemoryManagerNames());
            Expect.that(pool.isUsageThresholdSupported() && !pool.isCollectionUsageThresholdSupported(), pool.getName());
        }
        for (String name : List.of("Fixed Code", "Side Tables")) Expect.that(pools(name).get(0).getUsage().getUsed() > 0, name);
    }

    static void thresholdAndPeak(MemoryPoolMXBean pool) throws Exception {
        BlockingQueue<CompositeData> notes = new LinkedBlockingQueue<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((note, unused) -> notes.add((CompositeData) note.getUserData()), null, null);
        long before = pool.getUsage().getUsed();
        long threshold = before + (400 << 10);
        pool.setUsageThreshold(threshold);
        Expect.that(!pool.isUsageThresholdExceeded() && pool.getUsageThresholdCount() == 0, "exceeded too early");

        // Nothing asks about the pool while it is at its fullest.
        List<Runnable> live = new ArrayList<>();
        for (int seed = 0; seed < 1500; seed++) live.add(HotCode.run(seed));
        live.clear();
        System.gc();
        long after = pool.getUsage().getUsed();
        long peak = pool.getPeakUsage().getUsed();
        Expect.that(peak > threshold && peak > after + (400 << 10), before + ", then " + peak + ", then " + after);
        pool.resetPeakUsage();
        Expect.that(pool.getPeakUsage().getUsed() < peak, "the peak was not reset");

        MemoryNotificationInfo info = MemoryNotificationInfo.from(notes.poll(60, TimeUnit.SECONDS));
        Expect.equal(pool.getName(), info.getPoolName());
        Expect.that(info.getUsage().getUsed() >= threshold && pool.getUsageThresholdCount() > 0, info.getUsage().toString());
    }

    public static void main(String[] args) throws Exception {
        listing();
        thresholdAndPeak(pools(SEGMENTED ? "CodeHeap 'profiled" : "CodeCache").get(0));
        Launch.java(0, "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED -XX:ReservedCodeCacheSize=64k -XX:"
                + (SEGMENTED ? "+" : "-") + "SegmentedCodeCache", Smallest.class);
    }
}
