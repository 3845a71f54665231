// modes: mixed
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.MethodVisitor;

/** Random jumps and subroutines, which javac never emits, are optimized and give the interpreter's results. */
public class ControlFlowTest {
    static final int METHODS = 60;

    /** Blocks that jump among each other, catch exceptions and call later subroutines, until the fuel is spent. */
    static class Generator extends ClassLoader {
        static final int VALUE = 1, FUEL = 2, SUM = 3, BOX = 5, SPARE = 6, ADDRESS = 7;
        final Random random;
        final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        final MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "applyAsInt", "(I)I", null, null);
        final List<Label> subroutines;
        final List<Label> mainBlocks;

        Generator(int seed, int subroutineCount) {
            random = new Random(seed);
            subroutines = labels(subroutineCount);
            mainBlocks = labels(2 + random.nextInt(6));
        }

        static List<Label> labels(int count) {
            return Stream.generate(Label::new).limit(count).toList();
        }

        Label any(List<Label> labels) {
            return labels.get(random.nextInt(labels.size()));
        }

        void callStep(String name, String descriptor) {
            code.visitMethodInsn(INVOKESTATIC, "ControlFlowTest$Steps", name, descriptor, false);
        }

        void jumpByBit(Label target) {
            code.visitVarInsn(ILOAD, VALUE);
            code.visitLdcInsn(1 << 8 + random.nextInt(20));
            code.visitInsn(IAND);
            code.visitJumpInsn(IFEQ, target);
        }

        void step(List<Label> blocks) {
            Label start = new Label(), end = new Label(), handler = new Label(), next = new Label();
            boolean catches = random.nextInt(3) == 0;
            if (catches) code.visitTryCatchBlock(start, end, handler, "java/lang/ArithmeticException");
            code.visitLabel(start);
            code.visitVarInsn(ALOAD, BOX);
            code.visitVarInsn(ILOAD, VALUE);
            code.visitLdcInsn(random.nextInt());
            callStep(catches ? "risky" : "mix", "([III)I");
            code.visitVarInsn(ISTORE, VALUE);
            code.visitLabel(end);
            if (!catches) return;
            code.visitJumpInsn(GOTO, next);
            code.visitLabel(handler);
            code.visitInsn(POP);
            code.visitJumpInsn(GOTO, any(blocks));
            code.visitLabel(next);
        }

        /** The spare local is a reference across some calls of a subroutine, and a float across others. */
        void call(Label subroutine, boolean usesSpare) {
            boolean isReference = random.nextBoolean();
            if (usesSpare) {
                code.visitVarInsn(ILOAD, VALUE);
                if (isReference) callStep("box", "(I)[I");
                else code.visitInsn(I2F);
                code.visitVarInsn(isReference ? ASTORE : FSTORE, SPARE);
            }
            code.visitJumpInsn(JSR, subroutine);
            if (!usesSpare) return;
            code.visitVarInsn(isReference ? ALOAD : FLOAD, SPARE);
            if (!isReference) code.visitInsn(F2I);
            code.visitVarInsn(isReference ? ASTORE : ISTORE, isReference ? BOX : VALUE);
        }

        void blocks(List<Label> blocks, int firstCallable) {
            Label exit = new Label();
            for (Label block : blocks) {
                code.visitLabel(block);
                code.visitIincInsn(FUEL, -1);
                code.visitVarInsn(ILOAD, FUEL);
                code.visitJumpInsn(IFLT, exit);
                step(blocks);
                code.visitVarInsn(LLOAD, SUM);
                code.visitVarInsn(ILOAD, VALUE);
                code.visitInsn(I2L);
                code.visitInsn(LADD);
                code.visitVarInsn(LSTORE, SUM);
                if (firstCallable < subroutines.size() && random.nextInt(3) == 0) {
                    call(any(subroutines.subList(firstCallable, subroutines.size())), blocks == mainBlocks);
                }
                jumpByBit(any(random.nextInt(8) == 0 ? mainBlocks : blocks));
            }
            if (blocks == mainBlocks) code.visitJumpInsn(GOTO, any(blocks));
            code.visitLabel(exit);
        }

        IntUnaryOperator generate(String name) throws ReflectiveOperationException {
            writer.visit(V1_5, ACC_PUBLIC, name, null, Forge.OBJECT, new String[] {"java/util/function/IntUnaryOperator"});
            MethodVisitor constructor = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
            constructor.visitVarInsn(ALOAD, 0);
            constructor.visitMethodInsn(INVOKESPECIAL, Forge.OBJECT, "<init>", "()V", false);
            constructor.visitInsn(RETURN);
            constructor.visitMaxs(0, 0);

            code.visitVarInsn(ILOAD, VALUE);
            callStep("fuel", "(I)I");
            code.visitVarInsn(ISTORE, FUEL);
            code.visitInsn(LCONST_0);
            code.visitVarInsn(LSTORE, SUM);
            code.visitInsn(ICONST_0);
            callStep("box", "(I)[I");
            code.visitVarInsn(ASTORE, BOX);
            jumpByBit(any(mainBlocks));
            blocks(mainBlocks, 0);
            code.visitVarInsn(LLOAD, SUM);
            code.visitInsn(L2I);
            code.visitInsn(IRETURN);
            for (int index = 0; index < subroutines.size(); index++) {
                code.visitLabel(subroutines.get(index));
                code.visitVarInsn(ASTORE, ADDRESS + index);
                blocks(labels(1 + random.nextInt(3)), index + 1);
                code.visitVarInsn(RET, ADDRESS + index);
            }
            code.visitMaxs(0, 0);
            byte[] bytes = writer.toByteArray();
            return (IntUnaryOperator) defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    public static class Steps {
        static final ArithmeticException FAILURE = new ArithmeticException();

        public static int fuel(int input) {
            return input == 20 ? 40_000 : 40;
        }

        public static int[] box(int value) {
            return new int[] {value};
        }

        public static int mix(int[] box, int value, int salt) {
            return box[0] = (value + box[0] >>> 1) * 0x9E3779B9 + salt;
        }

        public static int risky(int[] box, int value, int salt) {
            if (mix(box, value, salt) % 7 == 0) throw FAILURE;
            return box[0];
        }
    }

    public static class Job {
        public static void main(String[] args) throws Exception {
            long digest = 0;
            for (int seed = 0, index = 0; index < METHODS; seed++) {
                IntUnaryOperator method;
                try {
                    method = new Generator(seed, index % 4).generate("Generated" + index);
                } catch (VerifyError refused) {
                    continue; // The verifier cannot follow every way of leaving a subroutine.
                }
                index++;
                for (int input = 0; input < 400; input++) digest = digest * 31 + method.applyAsInt(input);
            }
            System.out.println("digest " + digest);
        }
    }

    public static void main(String[] args) throws Exception {
        String asm = "--add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED ";
        String digest = Launch.java(0, asm + "-Xint", Job.class).strip();
        String checked = asm + "-Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+VerifyOptimizer ";
        String log = Launch.java(0, checked + "-Xjit:verbose", Job.class, digest);
        for (int seed = 0; seed < METHODS; seed++) Launch.expectLine(log, "\\+ \\((warm|hot)\\) Generated" + seed + "\\..*");
        String stress = "-XX:HearthStress=deoptimize,move-objects -XX:HearthStressInterval=500 ";
        Launch.java(0, checked + stress, Job.class, digest);
        Launch.java(0, checked + stress + "-Xjit:count=0,optLevel=warm,limit={Generated*}", Job.class, digest);
    }
}
