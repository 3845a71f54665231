import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** The cost of one class, thread, level or step, at a size and at ten times that. It should hardly grow. */
public class Scale extends ClassLoader {
    static final String OBJECT = "java/lang/Object";

    /** An IntUnaryOperator of so many steps, of 16 bytes each. */
    static byte[] operator(String name, String superName, int steps) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        writer.visit(V17, ACC_PUBLIC, name, null, superName, new String[] {"java/util/function/IntUnaryOperator"});
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, superName, "<init>", "()V", false);
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
        code = writer.visitMethod(ACC_PUBLIC, "applyAsInt", "(I)I", null, null);
        for (int step = 0; step < steps; step++) {
            Label skip = new Label();
            code.visitVarInsn(ILOAD, 1);
            code.visitIntInsn(SIPUSH, 1 << step % 13);
            code.visitInsn(IAND);
            code.visitJumpInsn(IFEQ, skip);
            code.visitVarInsn(ILOAD, 1);
            code.visitIntInsn(BIPUSH, 3 + step % 50 * 2);
            code.visitInsn(IMUL);
            code.visitVarInsn(ISTORE, 1);
            code.visitLabel(skip);
            code.visitIincInsn(1, 1);
        }
        code.visitVarInsn(ILOAD, 1);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
        return writer.toByteArray();
    }

    /** Defines the classes in one loader, and calls an instance of the last, or of each. */
    static void timeClasses(String name, int units, List<byte[]> files, boolean callsEach, int calls) throws Exception {
        Scale loader = new Scale();
        long start = System.nanoTime(), answer = 0;
        for (byte[] bytes : files) {
            Class<?> made = loader.defineClass(null, bytes, 0, bytes.length);
            if (!callsEach && bytes != files.get(files.size() - 1)) continue;
            var operator = (IntUnaryOperator) made.getConstructor().newInstance();
            for (int call = 0; call < calls; call++) answer += operator.applyAsInt(call % 7);
        }
        System.gc();
        Bench.report(name + "/" + units, (System.nanoTime() - start) / (double) units, answer);
    }

    static void timeThreads(int count) throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            threads.add(new Thread(() -> {
                try {
                    release.await();
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            }));
            threads.get(i).start();
        }
        System.gc();
        release.countDown();
        for (Thread thread : threads) thread.join();
        Bench.report("threads/" + count, (System.nanoTime() - start) / (double) count, count);
    }

    public static void main(String[] args) throws Exception {
        for (int scale : new int[] {1, 10}) {
            List<byte[]> flat = new ArrayList<>(), deep = new ArrayList<>();
            for (int i = 0; i < 10_000 * scale; i++) flat.add(operator("Flat" + i, OBJECT, 2));
            for (int i = 0; i < 100 * scale; i++) deep.add(operator("Deep" + i, i == 0 ? OBJECT : "Deep" + (i - 1), 2));
            timeClasses("hierarchy", deep.size(), deep, false, 1);
            timeClasses("method-steps", 400 * scale, List.of(operator("Long", OBJECT, 400 * scale)), true, 100_000);
            timeThreads(500 * scale);
            timeClasses("classes", flat.size(), flat, true, 1);
        }
    }
}
