// flags: -Djdk.attach.allowAttachSelf --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: -XX:+AllowRedefinitionToAddDeleteMethods
// modes: mixed int comp stress evict hot deoptimize
// hot flags: -Dversions=240
// deoptimize flags: -Dversions=240
// evict flags: -Dversions=400
// stress flags: -XX:HearthStressInterval=2000
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import jdk.internal.org.objectweb.asm.AnnotationVisitor;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.MethodVisitor;

public final class RedefinitionTest {
    static final int OLD = 1_000_001, HOT = 20_000;
    static Instrumentation agent;

    @Retention(RetentionPolicy.RUNTIME) @interface Note {
        String value();
        long[] numbers() default {};
    }

    interface Defaults {
        default int inherited() { return OLD; }
    }

    static class Subject implements IntSupplier, Defaults {
        static int direct() { return OLD; }
        @Override public int getAsInt() { return OLD; }
        static IntSupplier lambda() { return () -> OLD; }
        static String text() { return "old"; }
        static int length(int[] array) { return OLD + array.length; }
        static Throwable here() { return new Throwable(Integer.toString(OLD)); }
        @Note(value = "first", numbers = {1L << 40}) static void noted() {}

        static long around(Expect.Action middle) throws Throwable {
            long before = Integer.valueOf(OLD);
            middle.run();
            for (int i = 0; i < HOT; i++) before += direct() - direct();
            return before + Integer.valueOf(OLD) + direct();
        }
    }

    static final class Derived extends Subject {}

    static final class Lazy {
        static final int FIXED = Integer.valueOf(OLD);
    }

    static void redefine(Class<?> type, byte[] bytes) throws Exception {
        agent.redefineClasses(new ClassDefinition(type, bytes));
    }

    static void become(Class<?> type, int value) throws Exception {
        redefine(type, Rewrite.constant(Rewrite.bytesOf(type), OLD, value));
    }

    static void everyKindOfCall() throws Throwable {
        Derived derived = new Derived();
        IntSupplier lambda = Subject.lambda();
        Method reflected = Subject.class.getDeclaredMethod("direct");
        MethodHandle handle = MethodHandles.lookup().findVirtual(Subject.class, "getAsInt", MethodType.methodType(int.class));
        for (int value : new int[] {OLD, 2_000_002, 3_000_003, OLD}) {
            become(Subject.class, value);
            become(Defaults.class, value);
            for (int i = 0; i < HOT; i++) {
                int sum = Subject.direct() + derived.getAsInt() + ((IntSupplier) derived).getAsInt() + derived.inherited()
                        + lambda.getAsInt() + (int) handle.invokeExact((Subject) derived) + (int) reflected.invoke(null);
                if (sum != 7 * value) Expect.equal(7 * value, sum);
            }
        }
        become(Lazy.class, 5_000_005);
        Expect.equal(5_000_005, Lazy.FIXED);
    }

    static void oldFramesFinish() throws Throwable {
        become(Subject.class, 100_000);
        Expect.equal(100_000L + 100_000 + 300_000, Subject.around(() -> {
            become(Subject.class, 200_000);
            Expect.equal(200_000L + 200_000 + 300_000, Subject.around(() -> {
                become(Subject.class, 300_000);
                System.gc();
            }));
        }));
    }

    static byte[] withLinesMoved(int distance) throws Exception {
        return Rewrite.code(Rewrite.bytesOf(Subject.class), next -> new MethodVisitor(ASM8, next) {
            @Override public void visitLineNumber(int line, Label start) { super.visitLineNumber(line + distance, start); }
        });
    }

    static void tracesNameTheirVersion() throws Exception {
        redefine(Subject.class, withLinesMoved(0));
        int line = Subject.here().getStackTrace()[0].getLineNumber();
        redefine(Subject.class, withLinesMoved(1000));
        Throwable early = Subject.here();
        Expect.equal(line + 1000, Subject.here().getStackTrace()[0].getLineNumber());
        Expect.thrown(NullPointerException.class, "Cannot read the array length because \"array\" is null", () -> Subject.length(null));
        redefine(Subject.class, withLinesMoved(2000));
        System.gc();
        StackTraceElement outlived = early.getStackTrace()[0];
        Expect.that(outlived.getMethodName().equals("here") && List.of(-1, line + 1000).contains(outlived.getLineNumber()), "" + outlived);
    }

    static byte[] withNote(String text) throws Exception {
        return Rewrite.code(Rewrite.bytesOf(Subject.class), next -> new MethodVisitor(ASM8, next) {
            @Override public AnnotationVisitor visitAnnotation(String type, boolean visible) {
                return new AnnotationVisitor(ASM8, super.visitAnnotation(type, visible)) {
                    @Override public void visit(String name, Object value) { super.visit(name, value instanceof String ? text : value); }
                };
            }
        });
    }

    /** Reflection parses a method's annotations when they are first asked for. */
    static void annotationsOutliveTheirPool() throws Exception {
        List<String> texts = List.of("first", "second", "third");
        List<Method> methods = new ArrayList<>();
        for (String text : texts) {
            redefine(Subject.class, withNote(text));
            methods.add(Subject.class.getDeclaredMethod("noted"));
        }
        System.gc();
        Expect.equal(texts, methods.stream().map(each -> each.getAnnotation(Note.class).value()).toList());
        for (Method each : methods) Expect.equal(new long[] {1L << 40}, each.getAnnotation(Note.class).numbers());
    }

    static UnaryOperator<ClassVisitor> adding(java.util.function.Consumer<ClassVisitor> member) {
        return next -> new ClassVisitor(ASM8, next) {
            @Override public void visitEnd() { member.accept(cv); }
        };
    }

    static UnaryOperator<ClassVisitor> addingMethod(int access, int returns) {
        return adding(type -> {
            MethodVisitor code = type.visitMethod(access, "extra", "()I", null, null);
            code.visitInsn(ICONST_5);
            code.visitInsn(returns);
            code.visitMaxs(0, 0);
        });
    }

    static UnaryOperator<ClassVisitor> withHeader(int moreAccess, String name, String superName) {
        return next -> new ClassVisitor(ASM8, next) {
            @Override public void visit(int version, int access, String old, String generic, String oldSuper, String[] interfaces) {
                super.visit(version, access | moreAccess, name != null ? name : old, generic, superName != null ? superName : oldSuper, interfaces);
            }
        };
    }

    static void expectRefusal(Class<? extends Throwable> type, String words, byte[] bytes) throws Exception {
        ClassDefinition fine = new ClassDefinition(Defaults.class, Rewrite.constant(Rewrite.bytesOf(Defaults.class), OLD, -OLD));
        String message = Expect.thrown(type, () -> agent.redefineClasses(fine, new ClassDefinition(Subject.class, bytes))).getMessage();
        Expect.that(String.valueOf(message).contains(words), message);
        Expect.equal(List.of(OLD, OLD), List.of(new Subject().inherited(), Subject.direct()));
    }

    static void refusalsChangeNothing() throws Exception {
        become(Subject.class, OLD);
        byte[] changed = Rewrite.constant(Rewrite.bytesOf(Subject.class), OLD, -OLD);
        Class<UnsupportedOperationException> unsupported = UnsupportedOperationException.class;
        expectRefusal(unsupported, "add a method", Rewrite.through(changed, addingMethod(ACC_PUBLIC, IRETURN)));
        expectRefusal(unsupported, "schema", Rewrite.through(changed, adding(type -> type.visitField(0, "extra", "I", null, null))));
        expectRefusal(unsupported, "class modifiers", Rewrite.through(changed, withHeader(ACC_FINAL, null, null)));
        expectRefusal(unsupported, "superclass", Rewrite.through(changed, withHeader(0, null, "java/lang/Thread")));
        expectRefusal(NoClassDefFoundError.class, "names", Rewrite.through(changed, withHeader(0, "Other", null)));
        expectRefusal(VerifyError.class, "", Rewrite.through(changed, addingMethod(ACC_PRIVATE | ACC_STATIC, ARETURN)));
        expectRefusal(ClassFormatError.class, "", Arrays.copyOf(changed, changed.length - 1));
        for (Class<?> type : List.of(int.class, int[].class, Subject.lambda().getClass())) {
            Expect.thrown(UnmodifiableClassException.class, () -> agent.retransformClasses(type));
        }
    }

    static void privateMethodsComeAndGo() throws Exception {
        byte[] bytes = Rewrite.bytesOf(Subject.class);
        redefine(Subject.class, Rewrite.through(bytes, addingMethod(ACC_PRIVATE | ACC_STATIC, IRETURN)));
        Method extra = Subject.class.getDeclaredMethod("extra");
        Expect.equal(5, extra.invoke(null));
        redefine(Subject.class, bytes);
        System.gc();
        Expect.thrown(NoSuchMethodException.class, () -> Subject.class.getDeclaredMethod("extra"));
        Expect.equal(NoSuchMethodError.class, Expect.thrown(InvocationTargetException.class, () -> extra.invoke(null)).getCause().getClass());
    }

    record Swap(Class<?> target, Object from, Object to) implements ClassFileTransformer {
        @Override public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
            return type == target ? Rewrite.constant(bytes, from, to) : null;
        }
    }

    static void retransformationStartsOver() throws Exception {
        Swap once = new Swap(Subject.class, "old", "for good"), again = new Swap(Subject.class, "for good", "for now");
        agent.addTransformer(again, true);
        agent.addTransformer(once, false);
        become(Subject.class, OLD);
        Expect.equal("for now", Subject.text());
        agent.removeTransformer(once);
        agent.removeTransformer(again);
        agent.retransformClasses(Subject.class);
        Expect.equal("for good", Subject.text());

        Swap library = new Swap(Boolean.class, "true", "yes");
        agent.addTransformer(library, true);
        agent.retransformClasses(Boolean.class, Object.class, String.class, Thread.class);
        String changed = Boolean.toString(true);
        agent.removeTransformer(library);
        agent.retransformClasses(Boolean.class);
        Expect.equal(List.of("yes", "true"), List.of(changed, Boolean.toString(true)));
    }

    static Forge.Type ancient(int returns) {
        Forge.Type type = new Forge.Type();
        type.writer.visit(V1_4, ACC_PUBLIC, "Ancient", null, Forge.OBJECT, null);
        return type.method(ACC_PUBLIC | ACC_STATIC, "run", "()I", code -> {
            code.visitLdcInsn(OLD);
            code.visitInsn(returns);
        });
    }

    static WeakReference<Forge> oldClassFilesAreVerified() throws Throwable {
        Forge forge = new Forge(null);
        Class<?> type = forge.define("Ancient", ancient(IRETURN));
        redefine(type, Rewrite.constant(ancient(IRETURN).writer.toByteArray(), OLD, -OLD));
        Expect.thrown(VerifyError.class, () -> redefine(type, ancient(ARETURN).writer.toByteArray()));
        Expect.equal(-OLD, forge.call("Ancient", "run"));
        return new WeakReference<>(forge);
    }

    static long metadataInUse() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Metaspace"))
                .findFirst().orElseThrow().getUsage().getUsed();
    }

    static volatile boolean isChurning = true;

    /** Each version is compiled and links call sites of its own, while another thread runs whichever is current. */
    static void aThousandVersionsLeakNothing() throws Exception {
        Thread caller = new Thread(() -> {
            for (int last = 0; isChurning; java.util.concurrent.locks.LockSupport.parkNanos(20_000)) {
                int seen = Subject.direct();
                if (seen < last) Runtime.getRuntime().halt(2);
                last = seen;
            }
        });
        become(Subject.class, OLD);
        caller.start();
        long before = 0;
        for (int version = 1; version <= Integer.getInteger("versions", 1200); version++) {
            if (version == 200) before = metadataInUse();
            become(Subject.class, OLD + version);
            for (int i = 0; i < 120; i++) Expect.equal(OLD + version, Subject.lambda().getAsInt());
        }
        isChurning = false;
        caller.join();
        long growth = metadataInUse() - before;
        Expect.that(growth < 200_000, "metadata grew by " + growth + " bytes");
    }

    public static void main(String[] args) throws Throwable {
        agent = SelfAgent.attach();
        everyKindOfCall();
        oldFramesFinish();
        tracesNameTheirVersion();
        annotationsOutliveTheirPool();
        refusalsChangeNothing();
        privateMethodsComeAndGo();
        retransformationStartsOver();
        WeakReference<Forge> loader = oldClassFilesAreVerified();
        System.gc();
        Expect.equal(null, loader.get());
        aThousandVersionsLeakNothing();
    }
}
