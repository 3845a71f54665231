// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** JVMS 5.3: deriving classes, loader constraints, hidden classes, layout, subtyping and unloading. */
public class ClassLoadingTest {
    static final String OBJECT = Forge.OBJECT;

    private static int secret = 41;

    static void refusesBadSupertypes() {
        Forge forge = new Forge(null);
        forge.type(ACC_PUBLIC, "A", "B");
        forge.type(ACC_PUBLIC, "B", "A");
        Expect.thrown(ClassCircularityError.class, "A", () -> forge.loadClass("A"));
        forge.type(ACC_PUBLIC, "Text", "java/lang/String");
        Forge.fails(IncompatibleClassChangeError.class, "class Text cannot inherit from final class", () -> forge.loadClass("Text"));
        forge.type(ACC_PUBLIC, "Task", "java/lang/Runnable");
        Expect.thrown(IncompatibleClassChangeError.class, "class Task has interface java.lang.Runnable as super class",
                () -> forge.loadClass("Task"));
        forge.type(ACC_PUBLIC, "Desc", OBJECT, "java/lang/constant/ConstantDesc");
        Forge.fails(IncompatibleClassChangeError.class, "class Desc cannot implement sealed interface", () -> forge.loadClass("Desc"));
        forge.type(ACC_PUBLIC, "Builder", "java/lang/AbstractStringBuilder");
        Forge.fails(IllegalAccessError.class, "class Builder cannot access its abstract superclass", () -> forge.loadClass("Builder"));
        forge.type(ACC_PUBLIC, "Inside", "jdk/internal/misc/VM");
        Forge.fails(IllegalAccessError.class, "superclass access check failed: class Inside (in unnamed module @0x",
                () -> forge.loadClass("Inside"));
        forge.type(ACC_PUBLIC, "Magic", "jdk/internal/reflect/MagicAccessorImpl");
        Expect.thrown(IllegalAccessError.class, () -> forge.loadClass("Magic"));
        forge.type(ACC_PUBLIC, "Loud", OBJECT).method(ACC_PUBLIC, "notify", "()V", code -> code.visitInsn(RETURN));
        Expect.thrown(IncompatibleClassChangeError.class, "class Loud overrides final method java.lang.Object.notify()V",
                () -> forge.loadClass("Loud"));
        forge.type(ACC_PUBLIC, "Orphan", "gone/Parent");
        Throwable missing = Expect.thrown(NoClassDefFoundError.class, () -> forge.loadClass("Orphan"));
        Expect.equal("gone/Parent", missing.getMessage());
        Expect.equal(ClassNotFoundException.class, missing.getCause().getClass());
    }

    /** The first thread waits on the loader, between A and its superclass, until the second asks for A. */
    static void findsACircleAcrossThreads() throws Exception {
        Forge forge = new Forge(null);
        Map<String, byte[]> files = Map.of("A", forge.type(ACC_PUBLIC, "A", "B").bytes(), "B", forge.type(ACC_PUBLIC, "B", "A").bytes());
        CountDownLatch isWaiting = new CountDownLatch(1);
        ClassLoader loader = new ClassLoader(null) {
            @Override protected synchronized Class<?> findClass(String name) {
                if (name.equals("B") && isWaiting.getCount() == 1) {
                    isWaiting.countDown();
                    try {
                        wait();
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                }
                return defineClass(name, files.get(name), 0, files.get(name).length);
            }
        };
        Runnable load = () -> Expect.thrown(ClassCircularityError.class, () -> Class.forName("A", false, loader));
        CompletableFuture<Void> first = CompletableFuture.runAsync(load);
        isWaiting.await();
        load.run();
        first.get();
    }

    static void refusesBadNames() {
        Forge.Type oddMember = new Forge(null).type(ACC_PUBLIC, "OddMember", OBJECT);
        oddMember.method(ACC_STATIC, "a.b", "()V", code -> code.visitInsn(RETURN));
        Expect.thrown(ClassFormatError.class, () -> MethodHandles.lookup().defineClass(oddMember.bytes()));
        Forge forge = new Forge(null);
        Forge.Type type = forge.type(ACC_PUBLIC, "Real", OBJECT);
        Expect.thrown(NoClassDefFoundError.class, "Asked (wrong name: Real)", () -> forge.define("Asked", type));
        forge.define(null, type);
        Forge.fails(LinkageError.class, "loader 'forge' @", () -> forge.define(null, type));
        Forge.fails(SecurityException.class, "Class loader (instance of): 'forge' @",
                () -> forge.define(null, forge.type(ACC_PUBLIC, "java/evil/Spy", OBJECT)));
        for (String name : List.of("", "[", "[V", "[L;", "[Ljava.lang.String", "[".repeat(256) + "I")) {
            Expect.thrown(ClassNotFoundException.class, () -> Class.forName(name));
        }
    }

    static Forge childOfLibrary(boolean loadsSharedFirst) throws Exception {
        Forge parent = new Forge(null);
        parent.type(ACC_PUBLIC, "Shared", OBJECT);
        parent.type(ACC_PUBLIC, "Library", OBJECT).method(ACC_PUBLIC | ACC_STATIC, "take", "(LShared;)I", code -> {
            code.visitInsn(ICONST_1);
            code.visitInsn(IRETURN);
        }).method(ACC_PUBLIC, "accept", "(LShared;)V", code -> code.visitInsn(RETURN));
        parent.type(Forge.INTERFACE, "Sink", OBJECT).method(ACC_PUBLIC | ACC_ABSTRACT, "accept", "(LShared;)V", null);
        parent.loadClass("Shared");
        Forge child = new Forge(parent);
        child.type(ACC_PUBLIC, "Shared", OBJECT);
        if (loadsSharedFirst) child.loadClass("Shared");
        return child;
    }

    static int passNull(Forge child) throws Throwable {
        return child.run("Caller", code -> {
            code.visitInsn(ACONST_NULL);
            code.visitMethodInsn(INVOKESTATIC, "Library", "take", "(LShared;)I", false);
        });
    }

    static void keepsLoadersInAgreement() throws Throwable {
        Forge late = childOfLibrary(false);
        Expect.equal(1, passNull(late));
        Forge.fails(LinkageError.class, "loader constraint violation: loader 'forge'", () -> late.loadClass("Shared"));
        Forge early = childOfLibrary(true);
        Forge.fails(LinkageError.class, "loader constraint violation: when resolving method 'int Library.take(Shared)'",
                () -> passNull(early));
        early.type(ACC_PUBLIC, "Sub", "Library").method(ACC_PUBLIC, "accept", "(LShared;)V", code -> code.visitInsn(RETURN));
        Forge.fails(LinkageError.class, "loader constraint violation for class Sub", () -> Class.forName("Sub", true, early));
        early.type(ACC_PUBLIC, "Impl", OBJECT, "Sink").method(ACC_PUBLIC, "accept", "(LShared;)V", code -> code.visitInsn(RETURN));
        Forge.fails(LinkageError.class, "loader constraint violation in interface", () -> Class.forName("Impl", true, early));
    }

    static WeakReference<Class<?>> defineHiddenNestmate() throws Throwable {
        Forge.Type type = new Forge(null).type(ACC_PUBLIC, "Spirit", OBJECT).method(ACC_PUBLIC | ACC_STATIC, "peek", "()I", code -> {
            code.visitFieldInsn(GETSTATIC, "ClassLoadingTest", "secret", "I");
            code.visitInsn(IRETURN);
        });
        Class<?> hidden = MethodHandles.lookup()
                .defineHiddenClass(type.writer.toByteArray(), true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        Expect.that(hidden.getName().matches("Spirit/0x[0-9a-f]{16}"), hidden.getName());
        Expect.equal("[L" + hidden.getName() + ";", hidden.arrayType().getName());
        Expect.equal(ClassLoadingTest.class, hidden.getNestHost());
        Expect.equal(secret, hidden.getMethod("peek").invoke(null));
        Expect.thrown(ClassNotFoundException.class, () -> Class.forName(hidden.getName()));
        return new WeakReference<>(hidden);
    }

    /** A descriptor names the ordinary class, which must not pass for a hidden one that was given the same name. */
    static void keepsHiddenClassesApartFromTheirNamesakes() {
        Forge.Type type = new Forge(null).type(ACC_PUBLIC, "Expect", OBJECT).method(ACC_STATIC, "peek", "(LExpect;)I", code -> {
            code.visitVarInsn(ALOAD, 0);
            code.visitFieldInsn(GETFIELD, "Expect", "value", "I");
            code.visitInsn(IRETURN);
        });
        type.writer.visitField(0, "value", "I", null, null);
        Expect.thrown(VerifyError.class, () -> MethodHandles.lookup().defineHiddenClass(type.writer.toByteArray(), true));
    }

    static void explainsFailedVerification() {
        Forge forge = new Forge(null);
        forge.type(ACC_PUBLIC, "Wrong", OBJECT).method(ACC_PUBLIC | ACC_STATIC, "run", "(J)I", code -> {
            var later = new jdk.internal.org.objectweb.asm.Label();
            code.visitInsn(ICONST_0);
            code.visitJumpInsn(GOTO, later);
            code.visitLabel(later);
            code.visitFrame(F_SAME1, 0, null, 1, new Object[] {INTEGER});
            code.visitLdcInsn("text");
            code.visitInsn(IADD);
            code.visitInsn(IRETURN);
        });
        Expect.equal("""
                Bad type on operand stack
                Exception Details:
                  Location:
                    Wrong.run(J)I @6: iadd
                  Reason:
                    Type 'java/lang/String' is not assignable to integer
                  Current Frame:
                    bci: @6
                    flags: { }
                    locals: { long, second half of a long or double }
                    stack: { integer, 'java/lang/String' }
                  Stackmap Table:
                    same_locals_1_stack_item_frame(@4,Integer)
                """, Expect.thrown(VerifyError.class, () -> Class.forName("Wrong", true, forge)).getMessage());
    }

    static void unloadsWhatIsUnreachable() throws Throwable {
        WeakReference<Class<?>> hidden = defineHiddenNestmate();
        Forge child = childOfLibrary(false);
        passNull(child);
        Object survivor = child.getParent().loadClass("Library").getConstructor().newInstance();
        WeakReference<Object> dropped = new WeakReference<>(child);
        child = null;
        System.gc();
        Expect.that(hidden.get() == null && dropped.get() == null, "a dead loader was kept");
        Expect.equal(1, passNull(new Forge(survivor.getClass().getClassLoader())));
    }

    /** Random fields down a chain that is deeper than the subtype display: no two overlap, and references are traced. */
    static void laysOutDeepHierarchies() throws Exception {
        String[] descriptors = {"B", "S", "I", "J", "Ljava/lang/Object;"};
        Random random = new Random(7);
        Forge forge = new Forge(null);
        List<Class<?>> chain = new ArrayList<>();
        for (int depth = 0; depth < 20; depth++) {
            forge.type(Forge.INTERFACE, "I" + depth, OBJECT);
            Forge.Type type = forge.type(ACC_PUBLIC, "C" + depth, depth == 0 ? OBJECT : "C" + (depth - 1), "I" + depth);
            for (int i = random.nextInt(6); i > 0; i--) {
                type.writer.visitField(ACC_PUBLIC | (random.nextInt(4) == 0 ? ACC_STATIC : 0), "f" + depth + "_" + i,
                        descriptors[random.nextInt(descriptors.length)], null, null);
            }
            chain.add(forge.loadClass("C" + depth));
        }
        Object object = chain.get(19).getConstructor().newInstance();
        Field[] fields = object.getClass().getFields();
        for (int i = 0; i < fields.length; i++) {
            fields[i].set(object, fields[i].getType().isPrimitive() ? (Object) (byte) ~i : String.valueOf(~i));
        }
        System.gc();
        for (int i = 0; i < fields.length; i++) Expect.equal(String.valueOf(~i), fields[i].get(object).toString());

        for (int i = 0; i < chain.size(); i++) {
            for (int j = 0; j < chain.size(); j++) {
                Class<?> sub = chain.get(j);
                for (Class<?> type : List.of(chain.get(i), chain.get(i).getInterfaces()[0])) {
                    Expect.equal(i <= j, type.isAssignableFrom(sub));
                    Expect.equal(i <= j, type.arrayType().arrayType().isInstance(Array.newInstance(sub, 0, 0)));
                    Expect.equal(false, type.arrayType().isInstance(Array.newInstance(sub, 0, 0)));
                }
            }
        }
        Expect.that(Serializable[].class.isInstance(new int[0][]) && !Object[].class.isInstance(new int[0]), "primitive arrays");
        Expect.that(Object[].class.isInstance(new Runnable[0]), "an array of interfaces");
    }

    public static void main(String[] args) throws Throwable {
        refusesBadSupertypes();
        findsACircleAcrossThreads();
        refusesBadNames();
        keepsLoadersInAgreement();
        keepsHiddenClassesApartFromTheirNamesakes();
        explainsFailedVerification();
        unloadsWhatIsUnreachable();
        laysOutDeepHierarchies();
    }
}
