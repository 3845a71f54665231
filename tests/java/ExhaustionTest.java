// modes: mixed
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Running out of something gives a Java error or a clear message, and the program can go on. */
public class ExhaustionTest {
    /** Makes the VM load classes, compile and collect. */
    static void work() {
        var counts = new java.util.concurrent.ConcurrentSkipListMap<String, Integer>();
        for (int i = 0; i < 300_000; i++) counts.merge(Integer.toHexString(i % 100), 1, Integer::sum);
        System.gc();
        System.out.println("went on " + counts.get("a"));
    }

    /** More of them than there is room for at once, with a heap too large to ask for a full collection. */
    public static class IdleLoaders {
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 400_000; i++) {
                ClassLoader loader = new ClassLoader(null) {};
                Expect.equal(String.class, i % 2 == 0 ? loader.loadClass("java.lang.String") : Class.forName("java.lang.String", false, loader));
            }
            work();
        }
    }

    public static class Descriptors {
        public static void main(String[] args) throws Exception {
            Class.forName("ExhaustionTest");
            List<FileInputStream> open = new ArrayList<>();
            try {
                while (true) open.add(new FileInputStream("/dev/null"));
            } catch (IOException exhausted) {
                System.out.println(exhausted.getMessage());
            }
            work();
            java.lang.ref.Reference.reachabilityFence(open);
        }
    }

    public static class Threads {
        public static void main(String[] args) throws Exception {
            CountDownLatch release = new CountDownLatch(1);
            List<Thread> threads = new ArrayList<>();
            try {
                while (true) {
                    Thread thread = new Thread(null, () -> {
                        try {
                            release.await();
                        } catch (InterruptedException unexpected) {
                            throw new AssertionError(unexpected);
                        }
                    }, "waiter", 32 << 20);
                    thread.start();
                    threads.add(thread);
                }
            } catch (OutOfMemoryError exhausted) {
                System.out.println(exhausted.getMessage());
            }
            work();
            release.countDown();
        }
    }

    public static class NativeMemory {
        public static void main(String[] args) {
            List<ByteBuffer> buffers = new ArrayList<>();
            try {
                while (true) buffers.add(ByteBuffer.allocateDirect(32 << 20));
            } catch (OutOfMemoryError exhausted) {
                System.out.println(exhausted.getMessage());
            }
            buffers.clear();
            System.gc();
            work();
        }
    }

    static void expectUnder(String limit, String flags, Class<?> main, String... patterns) throws Exception {
        List<String> command = new ArrayList<>(List.of("prlimit", limit, System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(flags.split(" ")));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes());
        process.waitFor();
        for (String pattern : patterns) Launch.expectLine(output, pattern);
    }

    public static void main(String[] args) throws Exception {
        String wentOn = "went on 3000";
        expectUnder("--nofile=64", "-Xmx64m", Descriptors.class, ".*Too many open files.*", wentOn);
        expectUnder("--as=4000000000", "-Xmx64m", Threads.class, "unable to create native thread.*", wentOn);
        expectUnder("--as=3000000000", "-Xmx64m -XX:MaxDirectMemorySize=8g", NativeMemory.class, "Unable to allocate .*", wentOn);
        expectUnder("--as=unlimited", "-Xmx4g", IdleLoaders.class, wentOn);
        expectUnder("--as=300000000", "-Xmx1g", Threads.class, ".*(?i:could not|cannot) reserve .*");
        expectUnder("--as=unlimited", "-Xmx40g", Threads.class, ".*(-Xmx|MaxHeapSize).*29.*");
    }
}
