// flags: -Xmx48m -XX:ParallelGCThreads=3
// stress flags: -Dsteps=10000 -XX:HearthStressInterval=32
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Objects keep their contents, identity and hash while threads allocate, share and pin them. */
public class CollectorTest {
    static final int STEPS = Integer.getInteger("steps", 400_000);
    static final Map<Integer, Item> SHARED = new ConcurrentHashMap<>();

    static class Item {
        final int key;
        final long[] payload;
        final int hash = System.identityHashCode(this);
        final WeakReference<Item> self = new WeakReference<>(this);

        Item(int key) {
            this.key = key;
            payload = new long[key % 1000 == 0 ? 20_000 : key % 20];
            Arrays.fill(payload, key);
        }

        void check(int expectedKey) {
            Expect.that(key == expectedKey && hash == System.identityHashCode(this) && self.get() == this, "identity");
            for (long value : payload) Expect.that(value == key, "payload");
        }
    }

    static Void churn(int seed) {
        Random random = new Random(seed);
        for (int step = 0; step < STEPS; step++) {
            int key = random.nextInt(40_000);
            Item earlier = SHARED.put(key, new Item(key));
            if (earlier != null) earlier.check(key);
        }
        return null;
    }

    /** The zip library works on its arrays in place, in critical regions. */
    static Void compress() throws Exception {
        for (int step = 0; step < STEPS / 400; step++) {
            byte[] text = ("step " + step).repeat(500).getBytes(StandardCharsets.UTF_8);
            byte[] packed = new byte[text.length];
            byte[] unpacked = new byte[text.length];
            Deflater deflater = new Deflater();
            deflater.setInput(text);
            deflater.finish();
            Inflater inflater = new Inflater();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            inflater.inflate(unpacked);
            deflater.end();
            inflater.end();
            Expect.equal(text, unpacked);
        }
        return null;
    }

    static void softReferencesGiveWay() {
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 200; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        Expect.that(cache.get(0).get() == null, "an old soft reference was kept beyond the heap's size");
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Callable<Void>> jobs = List.of(() -> churn(1), () -> churn(2), () -> churn(3), CollectorTest::compress);
        try {
            for (Future<Void> job : pool.invokeAll(jobs)) job.get();
        } finally {
            pool.shutdown();
        }
        softReferencesGiveWay();
        SHARED.forEach((key, item) -> item.check(key));
        Expect.thrown(OutOfMemoryError.class, () -> Arrays.fill(new byte[49 << 20], (byte) 1));
    }
}
