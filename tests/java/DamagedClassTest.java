// flags: -Xmx64m
// modes: comp hot deoptimize starved
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntUnaryOperator;

/**
 * A damaged class that a verifier accepts gives the same results in every tier. -Dmutants and -Dseed make a longer run.
 */
public class DamagedClassTest extends ClassLoader {
    /** A pure function, with a little of everything. */
    public static class Subject implements IntUnaryOperator {
        long total;
        Object last;

        int mix(int a, long b, double c, Object d) {
            switch (a & 7) {
                case 0: return (int) (b >>> a) ^ (int) c;
                case 1: return d instanceof int[] ? ((int[]) d).length : -1;
                case 2: return (byte) a + (char) b + (short) (c * 3);
                case 3: return a / (int) (b % 3);
                case 5: return (float) c > b ? a : -a;
                default: total += b--;
            }
            return (int) (total * b);
        }

        int guarded(int[] values, int at) {
            try {
                synchronized (values) {
                    return values[at]++ + mix(at, values[at / 2], 0.5 * at, last);
                }
            } catch (ArithmeticException | ArrayIndexOutOfBoundsException problem) {
                return -7;
            } finally {
                last = at % 2 == 0 ? values : this;
            }
        }

        public int applyAsInt(int x) {
            Subject fresh = new Subject();
            int[] values = new int[20];
            byte[][] grid = new byte[2][20];
            for (int i = 0; i < values.length; i++) values[i] = i * x + 3;
            int sum = 0;
            for (int i = 0; i < 20; i++) sum += (grid[x & 1][i] = (byte) values[i]) > 9 ? values[i] : 1;
            for (int i = 22; i >= 0; i -= 3) sum = sum * 31 + fresh.guarded(values, i);
            return sum + (int) fresh.total;
        }
    }

    static final int ROUNDS = 40, INPUTS = 4, MAJOR_VERSION_AT = 7, LAST_WITHOUT_STACK_MAPS = 49;

    /** False if it ran out of something, which one tier may do before another. */
    static boolean isSteady(IntUnaryOperator function) {
        List<Object> first = null;
        for (int round = 0; round < ROUNDS; round++) {
            List<Object> results = new ArrayList<>();
            for (int input = 0; input < INPUTS; input++) {
                try {
                    results.add(function.applyAsInt(input));
                } catch (RuntimeException | LinkageError thrown) {
                    results.add(thrown.getClass());
                } catch (VirtualMachineError exhausted) {
                    return false;
                }
            }
            if (first == null) first = results;
            Expect.equal(first, results);
        }
        return true;
    }

    @SuppressWarnings("deprecation")
    static boolean runs(byte[] bytes) throws Exception {
        var outcome = new CompletableFuture<Boolean>();
        Thread runner = new Thread(() -> {
            try {
                Class<?> mutant = new DamagedClassTest().defineClass(null, bytes, 0, bytes.length);
                outcome.complete(isSteady((IntUnaryOperator) mutant.getConstructor().newInstance()));
            } catch (LinkageError | ReflectiveOperationException | ClassCastException | SecurityException | ThreadDeath refused) {
                outcome.complete(false);
            } catch (Throwable failure) {
                outcome.completeExceptionally(failure);
            }
        });
        runner.setDaemon(true);
        runner.start();
        try {
            return outcome.get(150, TimeUnit.MILLISECONDS);
        } catch (TimeoutException endless) {
            for (int tries = 0; tries < 20 && runner.isAlive(); tries++, runner.join(10)) runner.stop();
            return false;
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] sound = getSystemResourceAsStream("DamagedClassTest$Subject.class").readAllBytes();
        Random random = new Random(Long.getLong("seed", 1));
        int mutants = Integer.getInteger("mutants", 400), ran = 0;
        for (int mutant = 0; mutant < mutants; mutant++) {
            byte[] bytes = sound.clone();
            if (mutant % 2 == 0) bytes[MAJOR_VERSION_AT] = LAST_WITHOUT_STACK_MAPS;
            for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
                int at = bytes.length / 3 + random.nextInt(bytes.length * 2 / 3);
                bytes[at] = (byte) (random.nextBoolean() ? bytes[at] + random.nextInt(9) - 4 : random.nextInt(202));
            }
            try {
                ran += runs(bytes) ? 1 : 0;
            } catch (java.util.concurrent.ExecutionException failure) {
                throw new AssertionError("mutant " + mutant, failure);
            }
        }
        Expect.that(ran > mutants / 20, "only " + ran + " mutants ran");
    }
}
