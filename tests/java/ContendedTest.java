// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// modes: mixed
import java.lang.reflect.Field;
import jdk.internal.org.objectweb.asm.*;
import sun.misc.Unsafe;

/** Padding of contended fields, which an application gets only if it asks. */
public class ContendedTest {
    public static class Distances extends ClassLoader {
        public static void main(String[] args) throws Exception {
            ClassWriter writer = new ClassWriter(0);
            writer.visit(Opcodes.V17, 0, "Padded", null, "java/lang/Object", null);
            for (String name : new String[] {"a", "b", "c", "d"}) {
                AnnotationVisitor contended =
                        writer.visitField(0, name, "I", null, null).visitAnnotation("Ljdk/internal/vm/annotation/Contended;", true);
                if (!name.equals("a")) contended.visit("value", name.equals("b") ? "" : "group");
                contended.visitEnd();
            }
            byte[] bytes = writer.toByteArray();
            Class<?> padded = new Distances().defineClass("Padded", bytes, 0, bytes.length);
            Field instance = Unsafe.class.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Unsafe unsafe = (Unsafe) instance.get(null);
            for (String pair : new String[] {"ab", "ac", "bc", "cd"}) {
                long distance = unsafe.objectFieldOffset(padded.getDeclaredField(pair.substring(0, 1)))
                        - unsafe.objectFieldOffset(padded.getDeclaredField(pair.substring(1)));
                System.out.print(Math.abs(distance) >= 128 ? "far " : "near ");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String exports = "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED";
        Launch.java(0, exports, Distances.class, "near near near near ");
        Launch.java(0, exports + " -XX:-RestrictContended", Distances.class, "far far far near ");
    }
}
