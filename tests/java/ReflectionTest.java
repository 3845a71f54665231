import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/** Class queries, members, annotations, reflective calls, proxies and arrays. */
public class ReflectionTest {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String text() default "none";
        long number() default 0;
        double[] weights() default {};
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Typed {}

    sealed interface Shape permits Point, Empty {}

    @Tag(text = "point", number = 1L << 40, weights = {0.5, 2})
    record Point(@Tag int x, @Typed List<String> names) implements Shape {}

    protected static final class Empty implements Shape, Serializable {
        static int created;
        @Typed volatile long count = 7;

        Empty() {
            created++;
        }

        static double sum(byte a, short b, char c, int d, long e, float f, double g, boolean h) {
            return h ? a + b + c + d + e + f + g : 0;
        }

        <T> byte fail(@Tag(text = "why") T reason) throws IOException {
            if (reason == null) return -1;
            throw new IOException(reason.toString());
        }
    }

    abstract static class Abstract {}

    static void classes() {
        Expect.equal(Modifier.PROTECTED | Modifier.STATIC | Modifier.FINAL, Empty.class.getModifiers());
        Expect.equal(Modifier.PROTECTED | Modifier.ABSTRACT | Modifier.FINAL, Empty[][].class.getModifiers());
        Expect.equal(0x411, int.class.getModifiers());
        Expect.equal(new Class<?>[] {Cloneable.class, Serializable.class}, int[].class.getInterfaces());
        Expect.equal(null, Shape.class.getSuperclass());
        Expect.equal(Object.class, Shape[].class.getSuperclass());
        Expect.that(!Object.class.isAssignableFrom(int.class) && int.class.isAssignableFrom(int.class), "primitives");
        Expect.equal(new Class<?>[] {Point.class, Empty.class}, Shape.class.getPermittedSubclasses());
        Expect.equal(null, Empty.class.getPermittedSubclasses());
        Expect.equal(ReflectionTest.class, Point.class.getDeclaringClass());
        Expect.equal(ReflectionTest.class, Point.class.getNestMembers()[0]);
        Expect.equal(6, ReflectionTest.class.getDeclaredClasses().length);
        class Local {}
        Expect.equal("classes", Local.class.getEnclosingMethod().getName());
        Expect.equal("Local", Local.class.getSimpleName());
        Expect.equal(0, int[].class.getDeclaredMethods().length + void.class.getDeclaredFields().length);
        Runnable lambda = () -> {};
        Expect.that(lambda.getClass().isHidden() && lambda.getClass().getName().contains("/0x"), "hidden name");
        Expect.equal(ReflectionTest.class, lambda.getClass().getNestHost());
        Expect.thrown(ClassNotFoundException.class, "no/Such", () -> Class.forName("no.Such", false, null));
    }

    static void annotations() throws Exception {
        Tag tag = Point.class.getAnnotation(Tag.class);
        Expect.equal(new Object[] {"point", 1L << 40, new double[] {0.5, 2}},
                new Object[] {tag.text(), tag.number(), tag.weights()});
        RecordComponent[] components = Point.class.getRecordComponents();
        Expect.equal("none", components[0].getAnnotation(Tag.class).text());
        Expect.equal("java.util.List<java.lang.String>", components[1].getGenericType().getTypeName());
        Expect.that(components[1].getAnnotatedType().isAnnotationPresent(Typed.class), "component type");
        Expect.equal(3, components[0].getAccessor().invoke(new Point(3, null)));
        Expect.equal("names", Point.class.getDeclaredConstructors()[0].getParameters()[1].getName());
        Expect.that(Empty.class.getDeclaredField("count").getAnnotatedType().isAnnotationPresent(Typed.class),
                "field type");
        Method fail = Empty.class.getDeclaredMethod("fail", Object.class);
        Expect.equal("why", ((Tag) fail.getParameterAnnotations()[0][0]).text());
        Expect.equal("<T> byte ReflectionTest$Empty.fail(T) throws java.io.IOException", fail.toGenericString());
    }

    static void calls() throws Exception {
        Method sum = Empty.class.getDeclaredMethod("sum", byte.class, short.class, char.class, int.class, long.class,
                float.class, double.class, boolean.class);
        Method fail = Empty.class.getDeclaredMethod("fail", Object.class);
        Empty empty = Empty.class.getDeclaredConstructor().newInstance();
        Expect.thrown(IllegalArgumentException.class, "wrong number of arguments", () -> fail.invoke(empty));
        Expect.thrown(IllegalArgumentException.class, "object is not an instance of declaring class",
                () -> fail.invoke("", 1));
        Expect.thrown(IllegalArgumentException.class, "argument type mismatch",
                () -> sum.invoke(null, 1, 1, 1, 1, 1, 1, 1, 1));
        Expect.thrown(NullPointerException.class, () -> fail.invoke(null, 1));
        Expect.thrown(InstantiationException.class, () -> Abstract.class.getDeclaredConstructor().newInstance());
        // The library switches to generated accessors after 15 calls.
        for (int i = 0; i < 40; i++) {
            Expect.equal(-1.0 - 2 + 3 + 4 - 5 + 6 + 7.5,
                    sum.invoke(null, (byte) -1, (byte) -2, '\3', '\4', -5, 6L, 7.5f, true));
            Expect.equal((byte) -1, fail.invoke(empty, (Object) null));
            Expect.equal("no",
                    Expect.thrown(InvocationTargetException.class, () -> fail.invoke(empty, "no"))
                            .getCause()
                            .getMessage());
            Expect.equal(2, List.class.getMethod("size").invoke(List.of(1, 2)));
        }
        Field x = Point.class.getDeclaredField("x");
        x.setAccessible(true);
        Expect.thrown(IllegalAccessException.class, () -> x.setInt(new Point(1, null), 2));

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        empty.count = 9;
        new ObjectOutputStream(bytes).writeObject(empty);
        Expect.equal(
                9L, ((Empty) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).count);
        Expect.equal(1, Empty.created);

        CharSequence proxy = (CharSequence) Proxy.newProxyInstance(null, new Class<?>[] {CharSequence.class},
                (self, method, arguments) -> (char) ('a' + (int) arguments[0]));
        Expect.equal('c', proxy.charAt(2));
    }

    static void arrays() {
        long[][] grid = (long[][]) Array.newInstance(long.class, 2, 3);
        Array.set(grid[1], 2, 'a');
        Array.setByte(grid[1], 0, (byte) -1);
        Expect.equal(new long[] {-1, 0, 97}, grid[1]);
        Expect.equal(97.0f, Array.getFloat(grid[1], 2));
        Expect.equal(true, Array.get(new boolean[] {true}, 0));
        Expect.thrown(IllegalArgumentException.class, "argument type mismatch", () -> Array.getInt(grid[1], 0));
        Expect.thrown(IllegalArgumentException.class, "argument type mismatch",
                () -> Array.setByte(new char[1], 0, (byte) 1));
        Expect.thrown(IllegalArgumentException.class, "array element type mismatch", () -> Array.set(grid, 0, ""));
        Expect.thrown(IllegalArgumentException.class, "Argument is not an array", () -> Array.getLength(""));
        Expect.thrown(IllegalArgumentException.class, () -> Array.getInt(new Integer[] {1}, 0));
        Expect.thrown(IllegalArgumentException.class, () -> Array.set(grid[0], 0, null));
        Expect.thrown(IllegalArgumentException.class, () -> Array.newInstance(void.class, 1));
        Expect.thrown(IllegalArgumentException.class, () -> Array.newInstance(int[].class, new int[255]));
        Expect.thrown(ArrayIndexOutOfBoundsException.class, () -> Array.get(grid, 2));
        Expect.thrown(NegativeArraySizeException.class, "-1", () -> Array.newInstance(int.class, 0, -1));
    }

    public static void main(String[] args) throws Exception {
        classes();
        annotations();
        calls();
        arrays();
    }
}
