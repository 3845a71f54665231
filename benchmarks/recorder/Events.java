import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordingFile;

/** Nanoseconds for each of a program's own Flight Recorder events. Run it on two JVMs: java Events.java */
public class Events {
    static final int BATCH = 200_000, BATCHES = 15, DEPTH = 20;

    @StackTrace(false)
    static class Plain extends Event {
        long number;
        String text;
    }

    static class Traced extends Event {
        long number;
    }

    static void plain() {
        for (int i = 0; i < BATCH; i++) {
            Plain event = new Plain();
            event.begin();
            event.number = i;
            event.text = "GET /orders/recent";
            event.commit();
        }
    }

    static void traced(int depth) {
        if (depth > 0) {
            traced(depth - 1);
            return;
        }
        for (int i = 0; i < BATCH; i++) {
            Traced event = new Traced();
            event.number = i;
            event.commit();
        }
    }

    static void report(String name, Runnable batch) {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < BATCHES; i++) {
            long start = System.nanoTime();
            batch.run();
            least = Math.min(least, System.nanoTime() - start);
        }
        System.out.printf("%-32s %7.1f%n", name, (double) least / BATCH);
    }

    public static void main(String[] args) throws Exception {
        report("no recording", Events::plain);
        Path file = Files.createTempFile("events", ".jfr");
        try (Recording recording = new Recording()) {
            recording.setMaxSize(20 << 20);
            recording.start();
            report("without a stack trace", Events::plain);
            report("with a stack trace", () -> traced(DEPTH));
            report("the same, in each of two threads", () -> IntStream.range(0, 2).parallel().forEach(i -> traced(DEPTH)));
            recording.dump(file);
        }
        try (RecordingFile events = new RecordingFile(file)) {
            if (!events.hasMoreEvents()) throw new AssertionError("nothing was recorded");
        } finally {
            Files.delete(file);
        }
    }
}
