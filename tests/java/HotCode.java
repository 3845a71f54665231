import static jdk.internal.org.objectweb.asm.Opcodes.*;

/** New hot methods, of a kilobyte or two of machine code each, that no compiler can shrink. */
final class HotCode {
    private static final int STEPS = 60;

    private HotCode() {}

    /** Defines a class in a loader of its own, runs it until it is hot, and checks every answer. */
    static Runnable run(int seed) {
        Forge forge = new Forge(HotCode.class.getClassLoader());
        String operator = "java/util/function/IntUnaryOperator";
        forge.type(ACC_PUBLIC, "Generated", Forge.OBJECT, operator).method(ACC_PUBLIC, "applyAsInt", "(I)I", code -> {
            code.visitVarInsn(ILOAD, 1);
            for (int step = 0; step < STEPS; step++) {
                code.visitLdcInsn(constant(seed, step));
                code.visitInsn(IMUL);
                code.visitLdcInsn(~constant(seed, step));
                code.visitInsn(IXOR);
            }
            code.visitInsn(IRETURN);
        });
        int value = seed;
        for (int step = 0; step < STEPS; step++) value = value * constant(seed, step) ^ ~constant(seed, step);
        int answer = value;
        try {
            var code = (java.util.function.IntUnaryOperator) forge.loadClass("Generated").getConstructor().newInstance();
            Runnable calls = () -> {
                for (int i = 0; i < 1000; i++) Expect.that(code.applyAsInt(seed) == answer, "a wrong answer");
            };
            calls.run();
            return calls;
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    private static int constant(int seed, int step) {
        return (seed * STEPS + step) * 0x9E3779B9 | 1;
    }
}
