// modes: mixed stress evict
// flags: -XX:CompileCommand=dontinline,FlightRecorderTest::leaf
// stress flags: -XX:HearthStressInterval=5000
import java.io.FileOutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.Registered;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;

/** Recordings hold what the program and the VM have just done. */
public class FlightRecorderTest {
    static class Order extends Event {
        int number;
        String item;
        Class<?> kind;
    }

    static class Late extends Event {}

    @Registered(false)
    static class Private extends Event {}

    static class Transient extends Event {}

    static class Lock {}

    static volatile long sink;

    static List<RecordedEvent> record(Expect.Action action, String... names) throws Throwable {
        try (Recording recording = new Recording()) {
            for (String name : names) recording.enable(name).withoutThreshold().withStackTrace();
            recording.start();
            action.run();
            recording.stop();
            return read(recording);
        }
    }

    static List<RecordedEvent> read(Recording recording) throws Exception {
        recording.dump(Path.of("dump.jfr"));
        return RecordingFile.readAllEvents(Path.of("dump.jfr"));
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(event -> event.getEventType().getName().endsWith(name)).toList();
    }

    static RecordedEvent find(List<RecordedEvent> events, String name, String field, Object value) {
        return named(events, name).stream().filter(event -> value.equals(event.getValue(field))).findFirst()
                .orElseThrow(() -> new AssertionError("no " + name + " with " + field + " " + value + " in " + events));
    }

    static String topMethod(RecordedEvent event) {
        return event.getStackTrace().getFrames().get(0).getMethod().getName();
    }

    static void order(int number, String item) {
        Order order = new Order();
        order.number = number;
        order.item = item;
        order.kind = int[].class;
        order.commit();
    }

    static void javaEvents() throws Throwable {
        Expect.equal(Order.class.getName(), EventType.getEventType(Order.class).getName());
        order(0, "before any recording");
        new Private().commit();
        String large = "\u20ac\0\ud83d\ude00".repeat(20_000);
        Instant start = Instant.now();
        List<RecordedEvent> events = record(() -> {
            order(1, large);
            new Late().commit();
            new Private().commit();
            try (FileOutputStream out = new FileOutputStream("three")) {
                out.write(new byte[3]);
            }
        }, "jdk.FileWrite");
        Expect.equal(3, events.size());
        RecordedEvent order = find(events, "Order", "number", 1);
        Expect.equal(large, order.getString("item"));
        Expect.equal("[I", order.getClass("kind").getName());
        Expect.equal("order", topMethod(order));
        Expect.equal("main", order.getThread().getThreadGroup().getName());
        Expect.that(order.getStartTime().isAfter(start) && order.getEndTime().isBefore(Instant.now()), "its time");
        Expect.equal(3L, find(events, "FileWrite", "path", "three").getLong("bytesWritten"));
        Expect.equal(false, FlightRecorder.getFlightRecorder().getEventTypes().stream().map(EventType::getName)
                .anyMatch(Private.class.getName()::equals));
    }

    static void rotate() {
        try (Recording recording = new Recording()) {
            recording.start();
        }
    }

    /** Every event survives rotations, with its thread, stack trace and pooled string. */
    static void rotation() throws Throwable {
        int threads = 3, each = 5000;
        List<RecordedEvent> events = record(() -> {
            List<Thread> writers = new ArrayList<>();
            for (int t = 0; t < threads; t++) {
                int first = t * each;
                writers.add(new Thread(() -> {
                    for (int i = first; i < first + each; i++) order(i, "a string that is pooled " + i % 3);
                }, "writer " + t));
                writers.get(t).start();
            }
            for (int i = 0; i < 8; i++) rotate();
            for (Thread writer : writers) writer.join();
        });
        Set<Integer> numbers = new HashSet<>();
        for (RecordedEvent event : named(events, "Order")) {
            int number = event.getInt("number");
            Expect.that(numbers.add(number), "once each");
            Expect.equal("a string that is pooled " + number % 3, event.getString("item"));
            Expect.equal("writer " + number / each, event.getThread().getJavaName());
            Expect.equal("order", topMethod(event));
        }
        Expect.equal(threads * each, numbers.size());
    }

    static void memoryKeepsTheLatest() throws Exception {
        try (Recording recording = new Recording()) {
            recording.setToDisk(false);
            recording.start();
            String item = "x".repeat(100_000);
            for (int i = 0; i < 150; i++) order(i, item);
            List<RecordedEvent> orders = named(read(recording), "Order");
            Expect.that(orders.size() > 80 && orders.size() < 120, "about 10 MB of them: " + orders.size());
            find(orders, "Order", "number", 149);
        }
    }

    static void stream() throws InterruptedException {
        CountDownLatch seen = new CountDownLatch(1);
        try (RecordingStream stream = new RecordingStream()) {
            stream.onEvent(Order.class.getName(), event -> {
                if (topMethod(event).equals("order")) seen.countDown();
            });
            stream.startAsync();
            order(7, "streamed");
            seen.await();
        }
    }

    static void threads() throws Throwable {
        Lock lock = new Lock();
        Thread main = Thread.currentThread();
        Thread other = new Thread(() -> {
            synchronized (lock) {
                lock.notify();
            }
        }, "other");
        List<RecordedEvent> events = record(() -> {
            synchronized (lock) {
                other.start();
                while (other.getState() != Thread.State.BLOCKED) Thread.sleep(7);
                Thread.sleep(7);
                lock.wait(60_000);
            }
            other.join();
            LockSupport.parkNanos(lock, 123_456);
        }, "jdk.ThreadStart", "jdk.ThreadEnd", "jdk.ThreadSleep", "jdk.ThreadPark", "jdk.JavaMonitorEnter",
                "jdk.JavaMonitorWait");
        RecordedEvent started = find(events, "ThreadStart", "thread.javaName", "other");
        Expect.equal(main.getId(), started.getThread("parentThread").getJavaThreadId());
        Expect.equal("start0", topMethod(started));
        find(events, "ThreadEnd", "thread.javaName", "other");
        Expect.that(find(events, "ThreadSleep", "time", 7L).getDuration().toMillis() >= 7, "slept long enough");
        Expect.equal(Lock.class.getName(), find(events, "ThreadPark", "timeout", 123_456L).getString("parkedClass.name"));
        Expect.equal("main", find(events, "MonitorEnter", "eventThread.javaName", "other").getString("previousOwner.javaName"));
        RecordedEvent waited = find(events, "MonitorWait", "timeout", 60_000L);
        Expect.equal("other", waited.getString("notifier.javaName"));
        Expect.equal(false, waited.getBoolean("timedOut"));
    }

    static void defineInOwnLoader() throws Exception {
        byte[] bytes = FlightRecorderTest.class.getResourceAsStream("FlightRecorderTest$Transient.class").readAllBytes();
        new ClassLoader("brief", ClassLoader.getSystemClassLoader()) {
            {
                defineClass(null, bytes, 0, bytes.length);
            }
        };
    }

    static void classesAndCollections() throws Throwable {
        List<RecordedEvent> events = record(() -> {
            defineInOwnLoader();
            System.gc();
        }, "jdk.ClassLoad", "jdk.ClassUnload", "jdk.GarbageCollection", "jdk.GCHeapSummary");
        RecordedClass loaded = find(events, "ClassLoad", "loadedClass.name", "FlightRecorderTest$Transient").getClass("loadedClass");
        RecordedClass unloaded = find(events, "ClassUnload", "unloadedClass.name", loaded.getName()).getClass("unloadedClass");
        Expect.equal("brief", unloaded.getClassLoader().getName());
        Expect.equal(loaded.getId(), unloaded.getId());
        int id = find(events, "GarbageCollection", "cause", "System.gc()").getInt("gcId");
        List<RecordedEvent> heaps = named(events, "HeapSummary").stream().filter(each -> each.getInt("gcId") == id).toList();
        Expect.that(find(heaps, "", "when", "Before GC").getLong("heapUsed") > find(heaps, "", "when", "After GC").getLong("heapUsed"),
                "a collection frees memory");
    }

    static long spin(long x) {
        for (int i = 0; i < 1000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static void samplesAndCompilations() throws Exception {
        for (boolean isSampled = false, isOptimized = false; !isSampled || !isOptimized; ) {
            try (Recording recording = new Recording()) {
                recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
                recording.enable("jdk.Compilation").withoutThreshold();
                recording.start();
                for (int i = 0; i < 50_000; i++) sink += spin(i);
                for (RecordedEvent event : read(recording)) {
                    if (event.hasField("compileLevel")) {
                        isOptimized |= event.getString("method.name").equals("spin") && event.getInt("compileLevel") == 4;
                    } else {
                        RecordedFrame top = event.getStackTrace().getFrames().get(0);
                        isSampled |= top.getMethod().getName().equals("spin") && top.getLineNumber() > 0;
                    }
                }
            }
        }
    }

    /** It has no loop and no call, so it never polls. */
    static long leaf(long x) {
        return (((x * x + 1) / (x | 3) + x) % (x >>> 9 | 5) + x) / (x >>> 21 | 7) + x * 31;
    }

    static void samplesBetweenPolls() throws Exception {
        for (int inLeaf = 0; inLeaf < 20; ) {
            try (Recording recording = new Recording()) {
                recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
                recording.start();
                long x = 1;
                for (int i = 0; i < 5_000_000; i++) x = leaf(x);
                sink = x;
                for (RecordedEvent event : read(recording)) {
                    if (!topMethod(event).equals("leaf")) continue;
                    Expect.equal("samplesBetweenPolls", event.getStackTrace().getFrames().get(1).getMethod().getName());
                    inLeaf++;
                }
            }
        }
    }

    static void periodicEvents() throws Throwable {
        List<RecordedEvent> events = record(() -> {}, "jdk.JVMInformation", "jdk.CPULoad", "jdk.LongFlag", "jdk.ThreadDump",
                "jdk.GCHeapConfiguration", "jdk.CodeCacheConfiguration", "jdk.CompilerStatistics");
        find(events, "JVMInformation", "pid", ProcessHandle.current().pid());
        find(events, "GCHeapConfiguration", "maxSize", Runtime.getRuntime().maxMemory());
        find(events, "CodeCacheConfiguration", "reservedSize", find(events, "LongFlag", "name", "ReservedCodeCacheSize").getLong("value"));
        RecordedEvent load = named(events, "CPULoad").get(0);
        Expect.that(load.getFloat("jvmUser") > 0 && load.getFloat("machineTotal") <= 1, "a share of the machine: " + load);
        Expect.that(named(events, "CompilerStatistics").get(0).getInt("compileCount") > 0, "something was compiled");
        Expect.that(named(events, "ThreadDump").get(0).getString("result").contains("periodicEvents"), "this thread's stack");
    }

    public static void main(String[] args) throws Throwable {
        javaEvents();
        rotation();
        memoryKeepsTheLatest();
        stream();
        threads();
        classesAndCollections();
        samplesAndCompilations();
        samplesBetweenPolls();
        periodicEvents();
    }
}
