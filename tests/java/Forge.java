import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;

/** A loader of classes that no compiler would emit together. Each is defined when it is first asked for. */
final class Forge extends ClassLoader {
    static final String OBJECT = "java/lang/Object";
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;

    static final class Type {
        final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);

        Type method(int access, String name, String descriptor, Consumer<MethodVisitor> code) {
            MethodVisitor method = writer.visitMethod(access, name, descriptor, null, null);
            if (code != null) code.accept(method);
            method.visitMaxs(0, 0);
            return this;
        }

        byte[] bytes() {
            return writer.toByteArray();
        }

        /** A method ()I. */
        Type returning(int access, String name, int value) {
            return method(access, name, "()I", code -> {
                code.visitLdcInsn(value);
                code.visitInsn(IRETURN);
            });
        }
    }

    private final Map<String, Type> types = new HashMap<>();
    private int callers;

    Forge(ClassLoader parent) {
        super("forge", parent);
    }

    /** A class also gets a public constructor. */
    Type type(int access, String name, String superName, String... interfaces) {
        Type type = new Type();
        type.writer.visit(V17, access, name, null, superName, interfaces);
        types.put(name.replace('/', '.'), type);
        if ((access & ACC_INTERFACE) != 0) return type;
        return type.method(ACC_PUBLIC, "<init>", "()V", code -> {
            code.visitVarInsn(ALOAD, 0);
            code.visitMethodInsn(INVOKESPECIAL, superName, "<init>", "()V", false);
            code.visitInsn(RETURN);
        });
    }

    Class<?> define(String name, Type type) {
        byte[] bytes = type.bytes();
        return defineClass(name, bytes, 0, bytes.length);
    }

    /** Its own classes come before its parent's. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        return types.containsKey(name) ? define(name, types.get(name)) : super.loadClass(name, resolve);
    }

    /** Runs code that leaves an int, in a new class whose name starts with `prefix`. */
    int run(String prefix, Consumer<MethodVisitor> body) throws Throwable {
        String name = prefix + callers++;
        type(ACC_PUBLIC, name, OBJECT).method(ACC_PUBLIC | ACC_STATIC, "run", "()I", body.andThen(code -> code.visitInsn(IRETURN)));
        return call(name.replace('/', '.'), "run");
    }

    int call(String className, String method) throws Throwable {
        try {
            return (int) loadClass(className).getMethod(method).invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    /** `new receiver().name()`, named through `owner`. */
    static Consumer<MethodVisitor> invoking(String receiver, int opcode, String owner, String name) {
        return code -> {
            code.visitTypeInsn(NEW, receiver);
            code.visitInsn(DUP);
            code.visitMethodInsn(INVOKESPECIAL, receiver, "<init>", "()V", false);
            code.visitMethodInsn(opcode, owner, name, "()I", opcode == INVOKEINTERFACE);
        };
    }

    static void fails(Class<? extends Throwable> type, String messageStart, Expect.Action action) {
        String message = Expect.thrown(type, action).getMessage();
        Expect.that(message.startsWith(messageStart), message);
    }
}
