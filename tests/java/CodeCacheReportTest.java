// modes: mixed
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The code cache's options, and what the VM prints about it: each case starts another VM. */
public class CodeCacheReportTest {
    static final String OPENS = "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED ";
    static final String USE = "size=(\\d+)Kb used=(\\d+)Kb max_used=(\\d+)Kb free=(\\d+)Kb\\n bounds \\[0x\\w{16}, 0x\\w{16}, 0x\\w{16}\\]";

    static class Idle {
        public static void main(String[] args) {}
    }

    /** Has more hot code than 64 KB. */
    static class Busy {
        public static void main(String[] args) {
            for (int seed = 0; seed < 300; seed++) HotCode.run(seed);
        }
    }

    static class Surprised {
        static int pick(int n) {
            return n < 0 ? -n : n;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 100_000; i++) pick(i);
            pick(-1);
        }
    }

    static long number(String text, String field) {
        return Long.parseLong(Launch.expectLine(text, ".*\\b" + field + "=(\\d+).*").group(1));
    }

    /** Returns the heap's size in KB. */
    static long checkHeap(String report, String name) {
        MatchResult line = Launch.expectLine(report, name + ": " + USE);
        long size = Long.parseLong(line.group(1)), used = Long.parseLong(line.group(2));
        long peak = Long.parseLong(line.group(3)), free = Long.parseLong(line.group(4));
        Expect.that(used <= peak && size - used - free >= 0 && size - used - free <= 1, line.group());
        return size;
    }

    static long sum(String text, String pattern) {
        return Pattern.compile(pattern).matcher(text).results().mapToLong(m -> Long.parseLong(m.group(1))).sum();
    }

    static void sizes() throws Exception {
        for (String size : new String[] {"64k", "65537", "100001", "1m", "2g"}) {
            Launch.java(0, OPENS + "-XX:ReservedCodeCacheSize=" + size, Busy.class);
        }
        Launch.java(0, "-Xcodecachetotal64k -Xcomp -XX:+SegmentedCodeCache", Idle.class);
        for (String size : new String[] {"0", "63k", "65535", "2049m", "-1m", "1.5m", "4mb", "big", "99999999999g", ""}) {
            for (String flag : new String[] {"-XX:ReservedCodeCacheSize=", "-Xcodecachetotal"}) {
                Launch.java(1, flag + size, Idle.class, ".*must be a size from 64k to 2g");
            }
        }
        Launch.java(1, "-XX:+SegmentedCodeCache -XX:ReservedCodeCacheSize=20m -XX:ProfiledCodeHeapSize=30m", Idle.class,
                "Invalid code heap sizes: .* = 30720K is greater than ReservedCodeCacheSize \\(20480K\\)\\.");
    }

    static void segments() throws Exception {
        String report = Launch.java(0, "-XX:+PrintCodeCache -XX:ProfiledCodeHeapSize=30m", Idle.class,
                " total_blobs=[1-9]\\d* nmethods=\\d+ adapters=0", " compilation: enabled",
                " +stopped_count=0, restarted_count=0", " full_count=0");
        Expect.equal(30L << 10, checkHeap(report, "CodeHeap 'profiled nmethods'"));
        Expect.equal(210L << 10, checkHeap(report, "CodeHeap 'non-profiled nmethods'"));
        checkHeap(report, "CodeHeap 'non-nmethods'");
        Expect.that(number(report, "fixed_stubs") > 0, report);

        report = Launch.java(0, OPENS + "-XX:+PrintCodeCache -XX:+SegmentedCodeCache -XX:ReservedCodeCacheSize=8m -XX:ProfiledCodeHeapSize=16k",
                Busy.class, " full_count=0");
        Expect.that(checkHeap(report, "CodeHeap 'profiled nmethods'") > 64, "the segment did not borrow:\n" + report);

        Expect.equal(240L << 10, checkHeap(Launch.java(0, "-XX:+PrintCodeCache -XX:-SegmentedCodeCache", Idle.class), "CodeCache"));
        Launch.java(0, "-XX:+PrintCodeCache -Xint", Idle.class, " compilation: disabled \\(interpreter mode\\)", " total_blobs=1 nmethods=0 adapters=0");
    }

    static void logs() throws Exception {
        String tight = OPENS + "-XX:ReservedCodeCacheSize=64k -Xbatch ";
        String log = Launch.java(0, tight + "-XX:+PrintCodeCache -Xjit:verbose={codecache}", Busy.class,
                "#CODECACHE: +Reserved 64K @ .*", "#CODECACHE: +CodeCache: size=64Kb .*");
        Expect.equal(64L, checkHeap(log, "CodeCache"));
        Expect.that(!log.contains("\n+ "), "a topic that was not asked for");
        Expect.that(number(log, "full_count") > 0 && number(log, "evicted_methods") > 0 && number(log, "side_tables") > 0, log);
        // The lines add up to the totals.
        Expect.equal(number(log, "evicted"), sum(log, "#CODECACHE: +Evicted .* bytes=(\\d+)") >> 10);
        Expect.equal(number(log, "reclaimed_methods"), sum(log, "#CODECACHE: +Swept (\\d+) methods"));
        long unaccounted = (sum(log, "#CODECACHE: +Installed .* bytes=(\\d+)") >> 10) - number(log, "reclaimed") - number(log, "used");
        Expect.that(Math.abs(unaccounted) <= 1, unaccounted + " KB are unaccounted for");

        log = Launch.java(0, tight + "-Xlog:codecache", Busy.class,
                "\\[[\\d.]+s\\]\\[info\\]\\[codecache\\] Swept \\d+ methods \\d+K->\\d+K\\(64K\\) [\\d.]+ms", ".*\\[codecache\\] CodeCache: size=64Kb .*");
        Expect.that(!log.contains("Evicted"), "a tag that was not asked for");
        Launch.java(0, tight + "-Xlog:codecache*", Busy.class, ".*\\[codecache,evict\\] Evicted \\(\\w+\\) \\S+ bytes=\\d+");

        for (String topic : new String[] {"deoptimization", "compilePerformance"}) {
            Launch.java(0, "-Xbatch -XX:CompileOnly=*Surprised::pick -Xjit:verbose={" + topic + "}", Surprised.class,
                    "#HK: +t=\\d+ Deoptimized \\S+pick\\(I\\)I at \\S+pick\\(I\\)I bci=\\d+ line=\\d+ j9m=\\w+ code=discarded: a path that had never run");
        }
    }

    public static void main(String[] args) throws Exception {
        sizes();
        segments();
        logs();
    }
}
