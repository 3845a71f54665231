import java.util.Arrays;

/** Times cases. Each prints its name, the nanoseconds of one operation, and an answer that all JVMs must agree on. */
final class Bench {
    /** Does an operation `count` times. The answer depends only on `count`. */
    interface Case {
        long run(int count) throws Throwable;
    }

    static final long WARM_UP_NANOS = Long.getLong("millis", 1000) * 1_000_000, BATCH_NANOS = WARM_UP_NANOS / 50;
    static final int BATCHES = 15, ANSWER_COUNT = 3;
    static final String ONLY = System.getProperty("only", "");

    static Object sink;

    static long nanosOf(Case work, int count) throws Throwable {
        long start = System.nanoTime();
        work.run(count);
        return System.nanoTime() - start;
    }

    static void time(String name, Case work) throws Throwable {
        if (!name.contains(ONLY)) return;
        int count = 1;
        for (long end = System.nanoTime() + WARM_UP_NANOS; System.nanoTime() < end; ) {
            if (nanosOf(work, count) < BATCH_NANOS / 2 && count < 1 << 29) count *= 2;
        }
        long[] batches = new long[BATCHES];
        for (int i = 0; i < BATCHES; i++) batches[i] = nanosOf(work, count);
        Arrays.sort(batches);
        report(name, batches[BATCHES / 2] / (double) count, work.run(ANSWER_COUNT));
    }

    static void report(String name, double nanos, long answer) {
        System.out.println("case " + name + " " + nanos + " " + answer);
    }

    /** Shares `count` among threads, and adds their answers. */
    static long inThreads(int threads, int count, Case work) throws InterruptedException {
        long[] answers = new long[threads];
        Thread[] all = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            int own = i;
            all[i] = new Thread(() -> {
                try {
                    answers[own] = work.run((count + threads - 1) / threads);
                } catch (Throwable failure) {
                    failure.printStackTrace();
                    System.exit(1);
                }
            });
            all[i].start();
        }
        for (Thread each : all) each.join();
        return Arrays.stream(answers).sum();
    }
}
