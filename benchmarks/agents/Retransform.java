import static jdk.internal.org.objectweb.asm.Opcodes.ASM8;
import static jdk.internal.org.objectweb.asm.Opcodes.NOP;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import javax.management.ObjectName;
import javax.tools.ToolProvider;
import jdk.internal.org.objectweb.asm.MethodVisitor;

/**
 * Warms javac up on the sources that the arguments name, then changes every method of one of its classes again and again,
 * with a compilation before each change. Prints the time of a retransformation, and the share of compiled code that the
 * first one leaves.
 */
public final class Retransform {
    static final int WARM_UPS = 30, CHANGES = 21;

    static final class Toggle implements ClassFileTransformer {
        byte[] bytes;

        @Override public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] given) {
            return type != null ? bytes : null;
        }
    }

    static byte[] withNops(Class<?> type, int count) throws Exception {
        return Rewrite.code(Rewrite.bytesOf(type), next -> new MethodVisitor(ASM8, next) {
            @Override public void visitCode() {
                for (int i = 0; i < count; i++) super.visitInsn(NOP);
            }
        });
    }

    static void compile(String[] arguments) {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0) throw new AssertionError("javac failed");
    }

    /** The ids of the bodies that are in use. */
    static Set<String> compiledCode() throws Exception {
        String list = (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerCodelist", null, null);
        return list.lines().map(line -> line.split(" ")).filter(words -> words[2].equals("0")).map(words -> words[0])
                .collect(Collectors.toSet());
    }

    public static void main(String[] args) throws Exception {
        Instrumentation agent = SelfAgent.attach();
        Toggle toggle = new Toggle();
        agent.addTransformer(toggle, true);
        for (int i = 0; i < WARM_UPS; i++) compile(args);
        for (String name : new String[] {"com.sun.tools.javac.util.Bits", "com.sun.tools.javac.comp.Attr"}) {
            Class<?> type = Class.forName(name);
            long[] nanos = new long[CHANGES];
            double kept = 0;
            for (int i = 0; i < CHANGES; i++) {
                toggle.bytes = withNops(type, 1 + i % 2);
                compile(args);
                Set<String> before = i == 0 ? compiledCode() : null;
                long start = System.nanoTime();
                agent.retransformClasses(type);
                nanos[i] = System.nanoTime() - start;
                if (i == 0) kept = (double) compiledCode().stream().filter(before::contains).count() / before.size();
            }
            long first = nanos[0];
            Arrays.sort(nanos);
            System.out.println(type.getSimpleName() + " " + first / 1e6 + " " + nanos[CHANGES / 2] / 1e6 + " " + kept);
        }
    }
}
