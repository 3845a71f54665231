// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED -XX:MaxMetaspaceSize=24m
// modes: mixed
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;

/** Class loading under races, at the class file's limits, and with metadata running out. */
public class ClassScaleTest {
    static void threadsAgreeOnEachClass() throws Exception {
        List<String> names = List.of("java.util.concurrent.Exchanger", "java.util.concurrent.ConcurrentSkipListMap",
                "java.time.chrono.JapaneseDate", "java.math.MathContext", "[[Ljava.util.BitSet;", "java.sql.Timestamp");
        Set<Class<?>> seen = ConcurrentHashMap.newKeySet();
        CyclicBarrier together = new CyclicBarrier(4);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < together.getParties(); i++) {
            threads.add(new Thread(() -> {
                try {
                    for (String name : names) {
                        together.await();
                        seen.add(Class.forName(name));
                    }
                } catch (Exception problem) {
                    throw new AssertionError(problem);
                }
            }));
            threads.get(i).start();
        }
        for (Thread thread : threads) thread.join();
        Expect.equal(names.size(), seen.size());
    }

    static Forge.Type wide(Forge forge, String name, String superName, int methods, int base) {
        Forge.Type type = forge.type(ACC_PUBLIC, name, superName);
        for (int i = 0; i < methods; i++) type.returning(ACC_PUBLIC, "m" + i, base + i);
        return type;
    }

    static void takesWideAndDeepClasses() throws Throwable {
        Forge forge = new Forge(null);
        wide(forge, "Wide", Forge.OBJECT, 10_000, 0);
        wide(forge, "Wider", "Wide", 10_000, 7);
        Expect.equal(10_006, forge.run("Caller", Forge.invoking("Wider", INVOKEVIRTUAL, "Wide", "m9999")));
        for (int depth = 0; depth < 500; depth++) {
            wide(forge, "D" + depth, depth == 0 ? Forge.OBJECT : "D" + (depth - 1), 1, depth);
            forge.loadClass("D" + depth);
        }
        Expect.equal(499, forge.run("Caller", Forge.invoking("D499", INVOKEVIRTUAL, "D0", "m0")));
    }

    static Class<?> defineBulky() throws ClassNotFoundException {
        Forge forge = new Forge(null);
        wide(forge, "Bulky", Forge.OBJECT, 2_000, 0);
        return forge.loadClass("Bulky");
    }

    static void survivesRunningOutOfMetadata() throws Exception {
        List<Class<?>> kept = new ArrayList<>();
        Expect.thrown(OutOfMemoryError.class, "Metaspace", () -> {
            try {
                while (true) kept.add(defineBulky());
            } finally {
                Collections.fill(kept, null);
            }
        });
        for (int i = 0; i < 2 * kept.size(); i++) defineBulky();
    }

    public static void main(String[] args) throws Throwable {
        threadsAgreeOnEachClass();
        takesWideAndDeepClasses();
        survivesRunningOutOfMetadata();
    }
}
