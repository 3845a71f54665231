import java.io.*;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.*;

/** The sites that the VM links by itself behave as their bootstraps would make them. */
public class CallSiteTest {
    static final StringBuilder CALLS = new StringBuilder();

    record Noisy(String name) {
        @Override public String toString() { CALLS.append(name); return name.equals("n") ? null : name; }
        @Override public int hashCode() { CALLS.append(name); return name.length(); }
        @Override public boolean equals(Object other) { CALLS.append(name); return true; }
    }

    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, int[] array) {}
    record Pair(Noisy first, Noisy second) {}
    record Empty() {}

    interface Greeter {
        private String name() { return "you"; }
        default Supplier<String> greeting() { return () -> "hi " + name(); }
        static String none() { return "nobody"; }
    }

    record Keeper(long value) implements Serializable {
        Supplier<Long> supplier() { return (Supplier<Long> & Serializable) () -> value; }
    }

    @SuppressWarnings("unchecked")
    static <T> T copyOf(T object) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static String calls() {
        String all = CALLS.toString();
        CALLS.setLength(0);
        return all;
    }

    static Runnable nothing() {
        return () -> {};
    }

    @SuppressWarnings({"rawtypes", "unchecked"})
    static void lambdas(long wide, double real, String text) throws Exception {
        Expect.that(nothing() == nothing(), "one object for a site that captures nothing");
        LongFunction<String> capturing = more -> text + (wide + more) + real;
        Expect.equal("t121.5", capturing.apply(5));
        Expect.that(capturing.getClass().isHidden() && capturing.getClass().isSynthetic(), "hidden and synthetic");
        Expect.that(capturing.getClass().getName().matches("CallSiteTest\\$\\$Lambda\\$\\d+/0x\\p{XDigit}+"), "its name");
        Expect.equal(CallSiteTest.class, capturing.getClass().getNestHost());
        Expect.equal(CallSiteTest.class.getProtectionDomain(), capturing.getClass().getProtectionDomain());
        Expect.equal(List.of("apply"), Arrays.stream(capturing.getClass().getDeclaredMethods()).map(Method::getName).toList());
        Expect.equal(List.of("arg$1", "arg$2", "arg$3"),
                Arrays.stream(capturing.getClass().getDeclaredFields()).map(Field::getName).toList());

        Function<String, Integer> boxing = String::length;
        Function<Integer, String> unboxing = Integer::toHexString;
        IntFunction<Object> toObject = List::of;
        ToLongFunction<String> widening = String::length;
        ToIntFunction<String> erased = Map.of("k", 4)::get;
        Consumer<String> dropsResult = Long::parseLong;
        Supplier<List<String>> constructor = ArrayList::new;
        Supplier<String> inInterface = Greeter::none;
        Function<List<?>, String> ofObject = List::toString;
        dropsResult.accept("1");
        Expect.equal(List.of(3, "ff", List.of(2), 1L, 4, List.of(), "nobody", "hi you", "[]"),
                List.of(boxing.apply("abc"), unboxing.apply(255), toObject.apply(2), widening.applyAsLong("x"),
                        erased.applyAsInt("k"), constructor.get(), inInterface.get(), new Greeter() {}.greeting().get(),
                        ofObject.apply(List.of())));
        Expect.thrown(ClassCastException.class, () -> ((Function) boxing).apply(1));
        Expect.thrown(NullPointerException.class, () -> unboxing.apply(null));
        Expect.equal("t7", copyOf((Supplier<String> & Serializable) () -> text + wide).get());
        Expect.equal("T", copyOf((Supplier<String> & Serializable) text::toUpperCase).get());
        Expect.equal(List.of(), copyOf((Supplier<List<?>> & Serializable) ArrayList::new).get());
        Expect.equal(0, copyOf((ToIntFunction<List<?>> & Serializable) List::size).applyAsInt(List.of()));
        Expect.equal(7L, copyOf(new Keeper(wide).supplier()).get());
        Supplier<StackTraceElement[]> trace = () -> new Throwable().getStackTrace();
        Expect.equal("lambdas", trace.get()[1].getMethodName());
    }

    static void concatenation(boolean z, byte b, char c, short s, long j, float f, double d, String none, Object object) {
        Expect.equal("<true|-1|é|-2|-9223372036854775808|0.1|-0.0|null|[]>",
                "<" + z + "|" + b + "|" + c + "|" + s + "|" + j + "|" + f + "|" + d + "|" + none + "|" + object + ">");
        Expect.equal("é€null", c + "€" + none);
        Expect.equal("\u0101-1", "" + (char) (c + 24) + b);
        Expect.equal("\1-1\2\0", "\1" + b + "\2\0");
        Expect.equal("null", "" + none);
        Expect.equal("anullb", "" + new Noisy("a") + new Noisy("n") + new Noisy("b"));
        Expect.equal("anb", calls());
    }

    static void records() {
        All all = new All(true, (byte) -1, 'c', (short) 2, 3, 1L << 40, Float.NaN, -0.0, "o", null);
        Expect.equal("All[z=true, b=-1, c=c, s=2, i=3, j=1099511627776, f=NaN, d=-0.0, o=o, array=null]", all.toString());
        int hash = 0;
        for (Object each : new Object[] {true, (byte) -1, 'c', (short) 2, 3, 1L << 40, Float.NaN, -0.0, "o", 0}) {
            hash = hash * 31 + each.hashCode();
        }
        Expect.equal(hash, all.hashCode());
        Expect.equal(all, new All(true, (byte) -1, 'c', (short) 2, 3, 1L << 40, Float.NaN, -0.0, "o", null));
        Expect.that(!all.equals(new All(true, (byte) -1, 'c', (short) 2, 3, 1L << 40, Float.NaN, 0.0, "o", null)), "zeros");
        Expect.that(!all.equals(new All(true, (byte) -1, 'd', (short) 2, 3, 1L << 40, Float.NaN, -0.0, "o", null)), "chars");
        Expect.that(!all.equals(null) && !all.equals("all") && new Empty().equals(new Empty()), "other kinds");
        Expect.equal("Empty[]", new Empty().toString());
        Pair pair = new Pair(new Noisy("a"), new Noisy("n"));
        Expect.equal("Pair[first=a, second=null]", pair.toString());
        Expect.equal(32, pair.hashCode());
        Expect.that(pair.equals(pair) && pair.equals(new Pair(new Noisy("x"), new Noisy("y"))), "equal pairs");
        Expect.equal("an" + "an" + "na", calls());
    }

    public static class Plain {
        public static void main(String[] args) {
            Function<String, Integer> length = String::length;
            java.util.Comparator.comparing(length);
            System.out.println(new Empty() + " " + length.apply("abc"));
        }
    }

    @SuppressWarnings("removal")
    public static class Guarded {
        public static void main(String[] args) {
            Supplier<String> before = () -> "before" + args.length + new Empty();
            before.get();
            System.setSecurityManager(new SecurityManager() {
                @Override public void checkPropertyAccess(String key) { throw new SecurityException(key); }
            });
            Supplier<String> after = () -> "after" + args.length;
            System.out.println(after.get());
        }
    }

    /** A provider's code needs no permission for its own restricted package. */
    public static class Providers {
        public static void main(String[] args) {
            System.out.println(java.security.Security.getProvider("XMLDSig").getName());
        }
    }

    /** Two classes of one protection domain name a third, and the manager is asked once. */
    @SuppressWarnings("removal")
    public static class AskedOnce extends SecurityManager {
        static int questions;

        @Override public void checkPackageAccess(String name) {
            if (name.equals("java.util.zip")) questions++;
        }

        static class Other {
            static Object name() { return java.util.zip.Adler32.class; }
        }

        public static void main(String[] args) {
            System.setSecurityManager(new AskedOnce());
            Object first = java.util.zip.Adler32.class;
            int before = questions;
            System.out.println(first == Other.name() && questions == before ? "once" : "again");
        }
    }

    public static void main(String[] args) throws Exception {
        Launch.java(0, "-Djava.security.manager=allow", AskedOnce.class, "once");
        Launch.java(0, "-Djava.security.manager", Providers.class, "XMLDSig");
        Launch.java(0, "-Djava.security.manager=allow", Guarded.class, "after0");
        lambdas(7, 1.5, "t");
        concatenation(true, (byte) -1, 'é', (short) -2, Long.MIN_VALUE, 0.1f, -0.0, null, List.of());
        records();
        String log = Launch.java(0, "-verbose:class", Plain.class, "Empty\\[\\] 3");
        Expect.that(!log.contains("LambdaForm$MH"), "no method handles are spun");
    }
}
