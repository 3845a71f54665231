import java.util.SplittableRandom;

/** Allocation beside a live heap of so many megabytes, of which a little is replaced all the time. */
public class Heap {
    record Node(Node left, Node right, long value) {}

    static final int DEPTH = 5, TREE_BYTES = 63 * 32, SHORT_LIVED_PER_KEPT = 15, ROUNDS = 300_000;

    static Node tree(int depth, long value) {
        return depth == 0 ? new Node(null, null, value) : new Node(tree(depth - 1, value), tree(depth - 1, value), value);
    }

    public static void main(String[] args) {
        int megabytes = Integer.parseInt(args[0]);
        Node[] live = new Node[(int) (((long) megabytes << 20) / TREE_BYTES)];
        long start = System.nanoTime();
        for (int i = 0; i < live.length; i++) live[i] = tree(DEPTH, i);
        long filled = System.nanoTime(), last = filled, longestPause = 0, answer = 0;
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < SHORT_LIVED_PER_KEPT; i++) Bench.sink = tree(DEPTH, i);
            int at = random.nextInt(live.length);
            answer += live[at].left.value;
            live[at] = tree(DEPTH, round);
            long now = System.nanoTime();
            longestPause = Math.max(longestPause, now - last);
            last = now;
        }
        Bench.report("fill/" + megabytes + "MB", (filled - start) / (double) live.length, live.length);
        Bench.report("churn/" + megabytes + "MB", (last - filled) / (double) ROUNDS, answer);
        Bench.report("longest-pause/" + megabytes + "MB", longestPause, answer);
    }
}
