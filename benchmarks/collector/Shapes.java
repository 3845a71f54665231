import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/**
 * Heaps of different shapes, for comparing collectors. Run one shape to a process, on each JVM in turn:
 * {@code java benchmarks/collector/Shapes.java trees|cache|buffers|full}.
 */
public class Shapes {
    record Node(Node left, Node right) {}

    static Object kept;

    static Node tree(int depth) {
        return depth == 0 ? new Node(null, null) : new Node(tree(depth - 1), tree(depth - 1));
    }

    /** Short-lived trees of many sizes beside one that stays. */
    static void trees() {
        Node lasting = tree(21);
        for (int depth = 8; depth <= 20; depth += 4) {
            for (int i = 0; i < 1 << 24 - depth; i++) kept = tree(depth);
        }
        kept = lasting;
    }

    /** Old entries are replaced at random, which dirties cards all over the heap. */
    static void cache() {
        Map<Integer, String> cache = new HashMap<>();
        Random random = new Random(1);
        for (int i = 0; i < 12_000_000; i++) cache.put(random.nextInt(1_500_000), Integer.toString(i));
        kept = cache;
    }

    /** Large arrays that die at once. */
    static void buffers() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            byte[] buffer = new byte[random.nextInt(12 << 20)];
            for (int at = 0; at < buffer.length; at += 4096) buffer[at] = 1;
            kept = buffer;
        }
    }

    /** Full collections of a heap with holes. */
    static void full() {
        Node[] forest = new Node[100_000];
        Random random = new Random(1);
        for (int round = 0; round < 10; round++) {
            for (int i = 0; i < forest.length / 2; i++) forest[random.nextInt(forest.length)] = tree(5);
            System.gc();
        }
        kept = forest;
    }

    public static void main(String[] args) throws Exception {
        long start = System.nanoTime();
        Shapes.class.getDeclaredMethod(args[0]).invoke(null);
        StringBuilder report = new StringBuilder(args[0] + ": " + (System.nanoTime() - start) / 1_000_000 + " ms");
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            report.append(", " + bean.getName() + " " + bean.getCollectionCount() + " in " + bean.getCollectionTime() + " ms");
        }
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmHWM")) report.append(", peak " + Long.parseLong(line.replaceAll("\\D", "")) / 1024 + " MB");
        }
        System.out.println(report);
    }
}
