import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongUnaryOperator;

/**
 * Eight threads generate classes, make them hot and drop them, checking every answer. The first argument is the
 * number of seconds. Fails on a wrong answer, or if memory grows or throughput falls after the first minute.
 */
public final class Soak {
    static final int THREADS = 8, LIVE_CLASSES = 1_000, PERIOD_SECONDS = 10, WARM_UP_PERIODS = 6;
    static final double TOLERANCE = 0.1;

    static final AtomicReferenceArray<Kernel> live = new AtomicReferenceArray<>(LIVE_CLASSES);
    static final LongAdder generated = new LongAdder();

    /** Mostly a plain class in a loader of its own; sometimes a hidden one, or one behind a proxy and reflection. */
    static Kernel generate(SplittableRandom random) throws Throwable {
        long seed = random.nextLong();
        int steps = 20 + random.nextInt(Kernel.STEPS);
        int kind = random.nextInt(50);
        if (kind < 10) {
            var lookup = MethodHandles.lookup().defineHiddenClass(Kernel.classFile(seed, steps), true);
            Object code = lookup.findConstructor(lookup.lookupClass(), MethodType.methodType(void.class)).invoke();
            return new Kernel(seed, steps, (LongUnaryOperator) code);
        }
        Kernel plain = new Kernel(seed, steps);
        if (kind > 10) return plain;
        Object proxy = Proxy.newProxyInstance(plain.code.getClass().getClassLoader(), new Class<?>[] {LongUnaryOperator.class},
                (self, method, arguments) -> method.invoke(plain.code, arguments));
        return new Kernel(seed, steps, (LongUnaryOperator) proxy);
    }

    static void work(SplittableRandom random) throws Throwable {
        while (true) {
            Kernel fresh = generate(random);
            live.set(random.nextInt(LIVE_CLASSES), fresh);
            fresh.run(random.nextInt(8_000));
            Kernel older = live.get(random.nextInt(LIVE_CLASSES));
            if (older != null) older.run(1_000);
            generated.increment();
        }
    }

    static double residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256.0;
    }

    static long poolKilobytes(String prefix) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().startsWith(prefix))
                .mapToLong(pool -> pool.getUsage().getUsed()).sum() >> 10;
    }

    /** The mean of the last third of the periods after the warm-up, over that of their first third. */
    static double trend(List<Double> readings) {
        List<Double> steady = readings.subList(WARM_UP_PERIODS, readings.size());
        int third = steady.size() / 3;
        return steady.stream().skip(steady.size() - third).reduce(0.0, Double::sum) / steady.stream().limit(third).reduce(0.0, Double::sum);
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < THREADS; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Thread worker = new Thread(() -> {
                try {
                    work(random);
                } catch (Throwable failure) {
                    failure.printStackTrace();
                    System.exit(1);
                }
            });
            worker.setDaemon(true);
            worker.start();
        }
        List<Double> memory = new ArrayList<>(), speed = new ArrayList<>();
        System.out.println("seconds  resident MB  classes/s  unloaded  code KB  side tables KB  metaspace KB");
        for (int second = PERIOD_SECONDS; second <= Integer.parseInt(args[0]); second += PERIOD_SECONDS) {
            long start = System.nanoTime(), before = generated.sum();
            // Memory rises and falls with each full collection, so a period's reading is its highest.
            double resident = 0;
            while (System.nanoTime() - start < PERIOD_SECONDS * 1e9) {
                Thread.sleep(100);
                resident = Math.max(resident, residentMegabytes());
            }
            double rate = (generated.sum() - before) * 1e9 / (System.nanoTime() - start);
            memory.add(resident);
            speed.add(rate);
            System.out.printf("%7d %12.1f %10.0f %9d %8d %15d %13d%n", second, resident, rate,
                    ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount(), poolKilobytes("Code"),
                    poolKilobytes("Side Tables"), poolKilobytes("Metaspace"));
        }
        if (memory.size() < WARM_UP_PERIODS + 3) {
            System.out.println("The answers were right; the run was too short to show a trend.");
            return;
        }
        System.out.printf("After the first minute: memory x%.3f, throughput x%.3f%n", trend(memory), trend(speed));
        System.exit(trend(memory) < 1 + TOLERANCE && trend(speed) > 1 - TOLERANCE ? 0 : 1);
    }
}
