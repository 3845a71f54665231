// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// modes: mixed
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.instrument.ClassFileTransformer;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.MethodVisitor;

/** Starts a VM with the native agent of JvmtiTest.cpp, and a Java agent beside it. */
public final class JvmtiTest {
    static final class Wrapped {
        static native int answer();
    }

    record Link(Link next) {}

    /** Its native methods are found in the agent's library. */
    static final class Job {
        static native String events();
        static native String stackOf(Thread thread);
        static native void tag(Object object, long tag);
        static native long sumTags(Class<?> type, Object start);
        static native String nameById(Method method);

        static void awaitEvent(String line) throws InterruptedException {
            for (int tries = 0; tries < 2000 && !events().contains(line + "\n"); tries++) Thread.sleep(10);
            Launch.expectLine(events(), java.util.regex.Pattern.quote(line));
        }

        static void threads() throws Exception {
            Object lock = new Object();
            Thread worker = new Thread(() -> {
                synchronized (lock) {
                    Expect.that(stackOf(Thread.currentThread()).matches("stackOf lambda\\S+ run lock@1"), "its own stack");
                }
            }, "worker");
            synchronized (lock) {
                lock.wait(1);
                worker.start();
                while (worker.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                Expect.that(stackOf(worker).matches("lambda\\S+ run run "), stackOf(worker));
            }
            worker.join();
            Launch.expectLine(events(), "(?s)waited main timed out\n.*thread start worker\n.*entered worker\n.*thread end worker");
        }

        static void heap() throws Exception {
            Link tail = new Link(null), head = new Link(tail), apart = new Link(null);
            tag(tail, 1);
            tag(head, 10);
            tag(apart, 100);
            tag(new Link(null), 1000);
            System.gc();
            awaitEvent("freed 1000");
            Expect.equal(111L, sumTags(Link.class, null));
            Expect.equal(11L, sumTags(Link.class, new Object[] {head}));
            java.lang.ref.Reference.reachabilityFence(apart);
            Expect.thrown(OutOfMemoryError.class, () -> tag(new long[1 << 28], 1));
            Launch.expectLine(events(), "(?s)collection start\n.*collection finish\n.*exhausted 3 Java heap space");
        }

        static void runAndDrop() throws Throwable {
            Forge forge = new Forge(null);
            forge.type(ACC_PUBLIC, "Brief", Forge.OBJECT).returning(ACC_PUBLIC | ACC_STATIC, "briefly", 1);
            Method method = forge.loadClass("Brief").getMethod("briefly");
            Expect.equal("briefly", nameById(method));
            for (int i = 0; i < 1000; i++) method.invoke(null);
            awaitEvent("compiled briefly");
        }

        static void code() throws Throwable {
            runAndDrop();
            System.gc();
            awaitEvent("code freed");
            Expect.equal("", nameById(null));
            Launch.expectLine(events(), "(?s)load LBrief;\n.*prepare LBrief;");
        }

        static void nativePrefix() {
            ClassFileTransformer wrapper = new ClassFileTransformer() {
                @Override public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
                    return !name.equals("JvmtiTest$Wrapped") ? null : Rewrite.through(bytes, next -> new ClassVisitor(ASM8, next) {
                        @Override public MethodVisitor visitMethod(int access, String method, String descriptor, String generic, String[] thrown) {
                            if ((access & ACC_NATIVE) == 0) return super.visitMethod(access, method, descriptor, generic, thrown);
                            MethodVisitor code = super.visitMethod(ACC_STATIC, method, descriptor, null, null);
                            code.visitMethodInsn(INVOKESTATIC, name, "inner_" + method, descriptor, false);
                            code.visitInsn(ICONST_1);
                            code.visitInsn(IADD);
                            code.visitInsn(IRETURN);
                            code.visitMaxs(0, 0);
                            return super.visitMethod(access, "inner_" + method, descriptor, null, null);
                        }
                    });
                }
            };
            SelfAgent.instrumentation.addTransformer(wrapper);
            SelfAgent.instrumentation.setNativeMethodPrefix(wrapper, "inner_");
            Expect.equal(42, Wrapped.answer());
        }

        public static void main(String[] args) throws Throwable {
            Expect.equal("/given", System.getProperty("java.library.path"));
            Expect.equal("a=b", SelfAgent.options);
            Launch.expectLine(events(), "(?s)start\n.*code Interpreter\n.*init main\n.*thread start main");
            threads();
            heap();
            code();
            nativePrefix();
        }
    }

    public static void main(String[] args) throws Exception {
        String agent = "-agentpath:" + System.getProperty("java.library.path") + "/libJvmtiTest.so";
        String flags = "-Xmx64m --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED " + agent + "=/given -javaagent:" + SelfAgent.writeJar() + "=a=b";
        Launch.java(0, flags, Job.class, "death\nunload");
        Launch.java(0, flags + " -XX:HearthStress=move-objects -XX:HearthStressInterval=500", Job.class, "death\nunload");
        Launch.java(1, agent + "=refuse", Job.class, "agent library failed to init: .*libJvmtiTest.so");
        Launch.java(1, "-agentlib:nosuch", Job.class, "Could not find agent library nosuch on the library path, with error: .*");
        Launch.java(1, "-agentlib:zip", Job.class, "Could not find Agent_OnLoad function in the agent library zip");
        Launch.java(1, "-javaagent:nosuch.jar", Job.class, "Error opening zip file or JAR manifest missing : nosuch.jar");
    }
}
