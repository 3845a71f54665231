import static jdk.internal.org.objectweb.asm.Opcodes.ASM8;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.UnaryOperator;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;

/** Changed copies of class files. Each has its constant pool in a new order. */
final class Rewrite {
    private Rewrite() {}

    static byte[] bytesOf(Class<?> type) throws IOException {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    static byte[] through(byte[] bytes, UnaryOperator<ClassVisitor> filter) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(bytes).accept(filter.apply(writer), 0);
        return writer.toByteArray();
    }

    static byte[] code(byte[] bytes, UnaryOperator<MethodVisitor> filter) {
        return through(bytes, next -> new ClassVisitor(ASM8, next) {
            @Override public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                return filter.apply(super.visitMethod(access, name, type, generic, thrown));
            }
        });
    }

    /** Every ldc of `from` loads `to`. */
    static byte[] constant(byte[] bytes, Object from, Object to) {
        return code(bytes, next -> new MethodVisitor(ASM8, next) {
            @Override public void visitLdcInsn(Object value) {
                super.visitLdcInsn(value.equals(from) ? to : value);
            }
        });
    }
}
