// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.List;
import jdk.internal.org.objectweb.asm.ConstantDynamic;
import jdk.internal.org.objectweb.asm.Handle;

/** JVMS 5.4 and 5.5: resolution, selection, dynamic linking and initialization. */
public class LinkingTest {
    static final String OBJECT = Forge.OBJECT;
    static final String BOOTSTRAP_START = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static int bootstraps;
    static String text;

    static class Broken {
        static final int VALUE = Integer.parseInt("many");
    }

    public static CallSite countingSite(MethodHandles.Lookup lookup, String name, MethodType type) {
        bootstraps++;
        if (name.equals("broken")) throw new IllegalStateException("no site");
        return new ConstantCallSite(MethodHandles.constant(int.class, bootstraps));
    }

    public static long sum(MethodHandles.Lookup lookup, String name, Class<?> type, long first, double second) {
        bootstraps++;
        return first + (long) second;
    }

    static void overridesWithinPackages() throws Throwable {
        Forge forge = new Forge(null);
        forge.type(ACC_PUBLIC, "p/A", OBJECT).returning(0, "m", 1);
        forge.type(ACC_PUBLIC, "q/Stranger", "p/A").returning(0, "m", 2);
        forge.type(ACC_PUBLIC, "p/Returner", "q/Stranger").returning(0, "m", 3);
        forge.type(ACC_PUBLIC, "p/Opener", "p/A").returning(ACC_PUBLIC, "m", 4);
        forge.type(ACC_PUBLIC, "q/Heir", "p/Opener").returning(ACC_PUBLIC, "m", 5);
        Expect.equal(1, forge.run("p/Caller", Forge.invoking("q/Stranger", INVOKEVIRTUAL, "p/A", "m")));
        Expect.equal(3, forge.run("p/Caller", Forge.invoking("p/Returner", INVOKEVIRTUAL, "p/A", "m")));
        Expect.equal(2, forge.run("q/Caller", Forge.invoking("p/Returner", INVOKEVIRTUAL, "q/Stranger", "m")));
        Expect.equal(5, forge.run("p/Caller", Forge.invoking("q/Heir", INVOKEVIRTUAL, "p/A", "m")));
        Forge.fails(IllegalAccessError.class, "class q.Caller4 tried to access method 'int p.A.m()' (q.Caller4 and p.A are in",
                () -> forge.run("q/Caller", Forge.invoking("p/A", INVOKEVIRTUAL, "p/A", "m")));
        Expect.thrown(NoSuchMethodError.class, "'int p.A.gone()'",
                () -> forge.run("Caller", Forge.invoking("p/A", INVOKEVIRTUAL, "p/A", "gone")));
    }

    static void selectsInterfaceMethods() throws Throwable {
        Forge forge = new Forge(null);
        Forge.Type top = forge.type(Forge.INTERFACE, "Top", OBJECT).method(ACC_PUBLIC | ACC_ABSTRACT, "absent", "()I", null);
        for (int i = 0; i < 40; i++) top.returning(ACC_PUBLIC, "m" + i, i);
        forge.type(Forge.INTERFACE, "Below", OBJECT, "Top");
        forge.type(ACC_PUBLIC, "Plain", OBJECT, "Top").returning(ACC_PRIVATE, "m1", -1).returning(ACC_PUBLIC | ACC_STATIC, "m2", -1);
        for (int i = 0; i < 40; i++) Expect.equal(i, forge.run("Caller", Forge.invoking("Plain", INVOKEINTERFACE, "Top", "m" + i)));
        Expect.equal(7, forge.run("Caller", Forge.invoking("Plain", INVOKEVIRTUAL, "Plain", "m7")));
        for (String name : List.of("m0", "hashCode")) {
            Expect.thrown(IncompatibleClassChangeError.class, "Class Plain does not implement the requested interface Below",
                    () -> forge.run("Caller", Forge.invoking("Plain", INVOKEINTERFACE, "Below", name)));
        }
        Expect.thrown(AbstractMethodError.class, "Receiver class Plain does not define or inherit an implementation of the"
                + " resolved method 'abstract int absent()' of interface Top.",
                () -> forge.run("Caller", Forge.invoking("Plain", INVOKEINTERFACE, "Top", "absent")));
        Expect.thrown(IncompatibleClassChangeError.class, "Found class Plain, but interface was expected",
                () -> forge.run("Caller", Forge.invoking("Plain", INVOKEINTERFACE, "Plain", "m0")));
    }

    static void superCallsStartAtTheDirectSuperclass() throws Throwable {
        Forge forge = new Forge(null);
        forge.type(ACC_PUBLIC, "A", OBJECT).returning(ACC_PUBLIC, "m", 1);
        forge.type(ACC_PUBLIC, "B", "A").returning(ACC_PUBLIC, "m", 2);
        forge.type(ACC_PUBLIC, "Skipped", "B").returning(ACC_PUBLIC | ACC_STATIC, "m", -1);
        forge.type(ACC_PUBLIC, "C", "Skipped").returning(ACC_PUBLIC, "m", 3).method(ACC_PUBLIC | ACC_STATIC, "run", "()I",
                Forge.invoking("C", INVOKESPECIAL, "A", "m").andThen(code -> code.visitInsn(IRETURN)));
        Expect.equal(2, forge.call("C", "run"));
    }

    static void explainsFailures() {
        Forge forge = new Forge(null);
        forge.type(ACC_PUBLIC, "A", OBJECT).returning(ACC_PUBLIC, "m", 1);
        forge.type(ACC_PUBLIC | ACC_ABSTRACT, "B", "A").method(ACC_PUBLIC | ACC_ABSTRACT, "m", "()I", null);
        forge.type(ACC_PUBLIC, "C", "B");
        Expect.thrown(AbstractMethodError.class, "Receiver class C does not define or inherit an implementation of the"
                + " resolved method 'int m()' of class A. Selected method is 'abstract int B.m()'.",
                () -> forge.run("Caller", Forge.invoking("C", INVOKEVIRTUAL, "A", "m")));
        forge.type(ACC_PUBLIC, "Claimant", OBJECT).returning(ACC_PRIVATE, "m", 1).writer.visitNestHost("A");
        String refusal = Expect.thrown(IllegalAccessError.class,
                () -> forge.run("Caller", Forge.invoking("Claimant", INVOKEVIRTUAL, "Claimant", "m"))).getMessage();
        Expect.that(refusal.endsWith("current type is not listed as a nest member)"), refusal);
        Expect.thrown(NoSuchMethodError.class, () -> forge.run("Caller", code -> {
            code.visitLdcInsn(new Handle(H_INVOKEVIRTUAL, "A", "m", "(LMissing;)V", false));
            code.visitInsn(ICONST_0);
        }));
    }

    static void resolvesVarHandleImplementations() throws Throwable {
        VarHandle handle = MethodHandles.lookup().findStaticVarHandle(LinkingTest.class, "text", String.class);
        handle.set("first");
        Expect.equal("first", (String) handle.getAndSet("second"));
        Expect.equal("second", handle.toMethodHandle(VarHandle.AccessMode.GET).invoke());
    }

    static void linksDynamically() throws Throwable {
        Forge forge = new Forge(LinkingTest.class.getClassLoader());
        Handle site = new Handle(H_INVOKESTATIC, "LinkingTest", "countingSite",
                BOOTSTRAP_START + "Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;", false);
        Expect.equal(1 + 2, forge.run("Sites", code -> {
            code.visitInvokeDynamicInsn("each", "()I", site);
            code.visitInvokeDynamicInsn("each", "()I", site);
            code.visitInsn(IADD);
        }));
        Expect.equal(1 + 2, forge.call("Sites0", "run"));
        Expect.thrown(BootstrapMethodError.class, () -> forge.run("Sites", code -> code.visitInvokeDynamicInsn("broken", "()I", site)));
        Expect.thrown(BootstrapMethodError.class, () -> forge.call("Sites1", "run"));
        Expect.equal(3, bootstraps);

        Handle sum = new Handle(H_INVOKESTATIC, "LinkingTest", "sum", BOOTSTRAP_START + "Ljava/lang/Class;JD)J", false);
        ConstantDynamic inner = new ConstantDynamic("inner", "J", sum, 1L << 40, 5.0);
        Expect.equal(5 + 12, forge.run("Constants", code -> {
            code.visitLdcInsn(inner);
            code.visitLdcInsn(new ConstantDynamic("outer", "J", sum, inner, 7.0));
            code.visitInsn(LADD);
            code.visitInsn(L2I);
        }));
        Expect.equal(5, bootstraps);
    }

    static void checksTheReceiverOfAnInterfacesSpecialCall() throws Throwable {
        Forge forge = new Forge(null);
        Forge.Type face = forge.type(Forge.INTERFACE, "Face", Forge.OBJECT).returning(ACC_PUBLIC, "own", 7);
        for (String name : new String[] {"own", "hashCode"}) {
            face.method(ACC_PUBLIC | ACC_STATIC, name + "Of", "(Ljava/lang/Object;)I", code -> {
                for (String made : new String[] {Forge.OBJECT, "Stranger"}) {
                    code.visitTypeInsn(NEW, made);
                    code.visitMethodInsn(INVOKESPECIAL, made, "<init>", "()V", false);
                }
                code.visitVarInsn(ALOAD, 0);
                code.visitMethodInsn(INVOKESPECIAL, name.equals("own") ? "Face" : Forge.OBJECT, name, "()I", name.equals("own"));
                code.visitInsn(IRETURN);
            });
        }
        forge.type(ACC_PUBLIC, "Member", Forge.OBJECT, "Face");
        forge.type(ACC_PUBLIC, "Stranger", Forge.OBJECT);
        Object member = forge.loadClass("Member").getConstructor().newInstance();
        Object stranger = forge.loadClass("Stranger").getConstructor().newInstance();
        for (String name : new String[] {"ownOf", "hashCodeOf"}) {
            var call = java.lang.invoke.MethodHandles.publicLookup().unreflect(forge.loadClass("Face").getMethod(name, Object.class));
            // After enough calls for each tier.
            for (int calls : new int[] {1, 200, 200_000}) {
                for (int i = 0; i < calls; i++) {
                    Expect.that((int) call.invokeExact(member) == (name.equals("ownOf") ? 7 : member.hashCode()), name);
                }
                Expect.thrown(IllegalAccessError.class, "Receiver class Stranger must be the current class or a subtype of interface Face",
                        () -> Integer.signum((int) call.invokeExact(stranger)));
            }
        }
    }

    static void remembersWhyInitializationFailed() {
        Expect.thrown(ExceptionInInitializerError.class, () -> Integer.signum(Broken.VALUE));
        Throwable later = Expect.thrown(NoClassDefFoundError.class, () -> Integer.signum(Broken.VALUE));
        Expect.equal("Could not initialize class LinkingTest$Broken", later.getMessage());
        Expect.equal("Exception java.lang.NumberFormatException: For input string: \"many\" [in thread \"main\"]",
                later.getCause().getMessage());
        Expect.equal("forInputString", later.getCause().getStackTrace()[0].getMethodName());
    }

    public static void main(String[] args) throws Throwable {
        overridesWithinPackages();
        selectsInterfaceMethods();
        superCallsStartAtTheDirectSuperclass();
        checksTheReceiverOfAnInterfacesSpecialCall();
        explainsFailures();
        resolvesVarHandleImplementations();
        linksDynamically();
        remembersWhyInitializationFailed();
    }
}
