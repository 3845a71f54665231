// modes: mixed
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The store makes a second run warm, and whatever happens to it or to the program, the result is as without one. */
public class StoreTest {
    static final String MAIN = """
            import java.net.*;
            import java.util.function.IntUnaryOperator;
            public class Main {
                static final long SECRET = Long.getLong("secret", 0);
                static int work(Shape shape, IntUnaryOperator step, int i) {
                    assert i != 77 : "asserted";
                    return step.applyAsInt(shape.area(i)) + shape.size + Shape.SCALE + (int) (SECRET >> (i & 31));
                }
                static int seldom(Shape shape, int i) {
                    return shape.size + shape.area(i) + (shape instanceof Square ? Shape.SCALE : new Square[i].length);
                }
                static int sum(int[] values) {
                    int sum = 0;
                    for (int value : values) sum += value;
                    return sum;
                }
                public static void main(String[] args) throws Exception {
                    Shape shape = (Shape) Class.forName(System.getProperty("shape", "Square")).getConstructor().newInstance();
                    URL[] plugins = {new java.io.File("plugin").toURI().toURL()};
                    var plugin = (IntUnaryOperator) new URLClassLoader(plugins).loadClass("Plugin").getConstructor().newInstance();
                    int[] values = new int[100];
                    int total = 0;
                    for (int i = 0; i < 300; i++) total += seldom(shape, i);
                    for (int round = 0; round < Integer.getInteger("rounds", 40); round++) {
                        for (int i = 0; i < 1000; i++) {
                            values[i % 100] = work(shape, x -> x * 3, i) + plugin.applyAsInt(i);
                            total += sum(values);
                        }
                        Thread.sleep(2);
                    }
                    System.out.println("total " + total + " " + new Object().hashCode());
                }
            }""";
    static final String SHAPE = """
            public abstract class Shape {
                static final int SCALE = Integer.parseInt("5");
                int size = 3;
                public abstract int area(int i);
            }""";
    static final String SQUARE = "public class Square extends Shape { public int area(int i) { return size * i; } }";
    static final String PLUGIN = """
            public class Plugin implements java.util.function.IntUnaryOperator {
                public int applyAsInt(int i) { return i % 1000 * 7; }
            }""";
    static final String NO_STORE = "-Xshare:off -Xnoaot";

    record Run(int status, String output) {
        /** What the program itself printed. */
        List<String> result() {
            // Lines of the log may fall between two writes of the program.
            return output.replaceAll("(?m)(?<=\" )([+#].*\\n)+", "").lines().filter(line -> line.matches("total .*|Exception in .*|Error: .*")).toList();
        }

        boolean loaded(String method) {
            return output.contains("+ (AOT load) " + method);
        }

        boolean loadedOptimized(String method) {
            return output.lines().anyMatch(line -> line.startsWith("+ (AOT load) " + method) && !line.contains("level=cold"));
        }
    }

    static void compile(String folder, String... sources) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-d", folder, "-cp", "classes"));
        for (String source : sources) {
            String name = source.replaceFirst("(?s).*?class (\\w+).*", "$1");
            arguments.add(Files.writeString(Path.of(name + ".java"), source).toString());
        }
        Expect.equal(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)));
    }

    static ProcessBuilder command(String store, String commandLine) {
        ProcessBuilder builder = new ProcessBuilder(commandLine.split(" +")).redirectErrorStream(true);
        builder.command().replaceAll(word -> word.matches("java|hearth-store") ? System.getProperty("java.home") + "/bin/" + word : word);
        builder.environment().put("HEARTH_STORE", store);
        return builder;
    }

    static ProcessBuilder program(String store, String flags) {
        return command(store, "java -Xjit:verbose -cp classes " + flags + " Main");
    }

    static Run finish(Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes());
        return new Run(process.waitFor(), output);
    }

    static Run tool(String store, String arguments) throws Exception {
        return finish(command(store, "hearth-store " + arguments).start());
    }

    static Run expectAsWithoutStore(String store, String flags) throws Exception {
        Run plain = finish(program(store, flags + " " + NO_STORE).start());
        Run stored = finish(program(store, flags).start());
        Expect.that(!plain.result().isEmpty() && !plain.loaded(""), plain.output);
        Expect.equal(List.of(plain.status, plain.result()), List.of(stored.status, stored.result()));
        return stored;
    }

    static List<Path> files(String store) throws Exception {
        try (Stream<Path> all = Files.walk(Path.of(store))) {
            return all.filter(Files::isRegularFile).toList();
        }
    }

    /** The compiler works in the background, so a busy machine may need more than one run. */
    static void fill(String store, String flags) throws Exception {
        for (int tries = 0; !finish(program(store, flags).start()).loadedOptimized("Main.work"); tries++) {
            Expect.that(tries < 20, "no stored code for Main.work");
        }
    }

    static void testWarmStart() throws Exception {
        fill("store", "");
        Run run = expectAsWithoutStore("store", "");
        Launch.expectLine(run.output, "\\+ \\(AOT load\\) Main.work\\S+ @ \\p{XDigit}{16}-\\p{XDigit}{16} Q_SZ=0 .*");
        Launch.expectLine(run.output, "#INFO: +snapshot=\\S+boot.segment");
        Launch.expectLine(run.output, "\\+ \\(AOT load\\) Main.seldom.* level=cold .*");
        Expect.that(run.loaded("Plugin.applyAsInt"), "under a custom loader");
        Expect.that(!expectAsWithoutStore("store", "-Xnoaot").loaded(""), "-Xnoaot");
        Expect.that(!expectAsWithoutStore("store", "-XX:CompileCommand=dontinline,Square::area").loaded(""), "commands");
        Expect.that(!expectAsWithoutStore("store", "-XX:TieredStopAtLevel=1").output.contains("level=hot"), "level 1");
        Expect.equal("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(Path.of("store"))));
        for (Path file : files("store")) {
            Expect.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        }
        expectAsWithoutStore("unused", NO_STORE);
        Expect.that(!Files.exists(Path.of("unused")), "nothing is written");
    }

    static void testChangedPrograms() throws Exception {
        for (String flags : List.of("-ea", "-Xmx40m", "-XX:UseAVX=0", "-Dsecret=99", "-XX:HearthStress=evict-code")) {
            expectAsWithoutStore("store", flags);
        }
        compile("classes", SQUARE.replace("size * i", "size + i"));
        Expect.that(expectAsWithoutStore("store", "").loaded("Plugin.applyAsInt"), "what does not depend on it is kept");
        compile("classes", SHAPE.replace("int size", "long before = -1; int size"));
        Expect.that(!expectAsWithoutStore("store", "").loaded("Main.seldom"), "cold code with the field's old offset");
        compile("classes", SHAPE.replace("public abstract int", "public int first() { return 1; } public abstract int"));
        expectAsWithoutStore("store", "");
        compile("classes", SHAPE.replace("\"5\"", "\"6\""), SQUARE);
        expectAsWithoutStore("store", "");
        compile("classes", SHAPE, "public class Cube extends Square { public int area(int i) { return i * i; } }");
        expectAsWithoutStore("store", "-Dshape=Cube");
        compile("other", "public class Square extends Cube2 {}", "public class Cube2 extends Shape { public int area(int i) { return -i; } }");
        for (String path : List.of("other:classes", "classes:other")) expectAsWithoutStore("store", "-cp " + path);
    }

    /** User is verified, and stored as such, while Part extends Base. */
    static void testVerification() throws Exception {
        String padding = "String padding = \"" + "x".repeat(600) + "\";";
        compile("verified", "public class Base {}", "public class Part extends Base {}", """
                public class User { %s
                    static Base make() { return new Part(); }
                    public static void main(String[] args) { System.out.println("total " + (make() != null)); }
                }""".formatted(padding));
        Expect.equal(List.of("total true"), finish(command("store", "java -cp verified User").start()).result());
        compile("verified", "public class Part {}");
        Run run = finish(command("store", "java -cp verified User").start());
        Expect.that(run.output.contains("VerifyError"), run.output);
    }

    static void testSecrets() throws Exception {
        long secret = 0x5EC2E7_1234_5678L;
        String flags = "-Dsecret=" + secret + " -Drounds=300 -Dpassword=hunter2hunter2";
        fill("secrets", flags);
        // A class that claims a file which does not hold it, as generated ones do.
        compile("classes", """
                import java.nio.file.*;
                import java.util.function.IntUnaryOperator;
                public class Forger extends ClassLoader {
                    public static void main(String[] args) throws Exception {
                        byte[] bytes = new String(Files.readAllBytes(Path.of("plugin/Plugin.class")), "ISO-8859-1")
                                .replace("\\21\\3\\350", "\\21\\136\\302").getBytes("ISO-8859-1");
                        Class<?> made = new Forger().defineClass("Plugin", bytes, 0, bytes.length, Forger.class.getProtectionDomain());
                        var plugin = (IntUnaryOperator) made.getConstructor().newInstance();
                        for (int i = 0; i < 100_000; i++) {
                            if (plugin.applyAsInt(i) != i % 0x5EC2 * 7) throw new AssertionError();
                            if (i % 2000 == 0) Thread.sleep(2);
                        }
                    }
                }""");
        for (int round = 0; round < 2; round++) {
            Run run = finish(command("secrets", "java -Xjit:verbose -cp classes Forger").start());
            Launch.expectLine(run.output, "\\+ \\((warm|hot)\\) Plugin.applyAsInt.*");
            Expect.that(run.status == 0 && !run.loaded("Plugin"), run.output);
        }
        byte[] bits = java.nio.ByteBuffer.allocate(8).order(java.nio.ByteOrder.LITTLE_ENDIAN).putLong(secret).array();
        for (Path file : files("secrets")) {
            String contents = Files.readString(file, StandardCharsets.ISO_8859_1);
            for (String value : List.of(new String(bits, StandardCharsets.ISO_8859_1), "hunter2", new File("").getAbsolutePath())) {
                Expect.that(!contents.contains(value), file + " holds " + value);
            }
        }
    }

    /** Defines and drops classes that differ in a string. */
    public static class Churn extends ClassLoader {
        public static void main(String[] args) throws Exception {
            String model = Files.readString(Path.of("churn/Model.class"), StandardCharsets.ISO_8859_1);
            for (int count = 100_000; count < 110_000; count++) {
                byte[] bytes = model.replace("SERIAL", "" + count).getBytes(StandardCharsets.ISO_8859_1);
                new Churn().defineClass("Model", bytes, 0, bytes.length).getConstructor().newInstance();
                if (count % 1000 == 0) System.gc();
            }
        }
    }

    static void testChurn() throws Exception {
        compile("churn", "public class Model { String padding = \"SERIAL" + "x".repeat(600) + "\"; }");
        Run run = finish(command("churned", "java -cp " + System.getProperty("java.class.path") + " StoreTest$Churn").start());
        Expect.equal(new Run(0, ""), run);
        int entries = Integer.parseInt(tool("churned", "check").output.split(" ")[0]);
        Expect.that(entries > 2000 && entries < 5000, entries + " entries for 10,000 classes");
    }

    public static class Handles {
        static long scale(long value, int by) {
            return value * by;
        }

        public static void main(String[] args) throws Throwable {
            var type = java.lang.invoke.MethodType.methodType(long.class, long.class, int.class);
            var handle = java.lang.invoke.MethodHandles.lookup().findStatic(Handles.class, "scale", type);
            System.out.println("total " + (long) handle.invokeExact(7L, 6));
        }
    }

    static void testForms() throws Exception {
        String rest = " -verbose:class -cp " + System.getProperty("java.class.path") + " StoreTest$Handles";
        for (String share : List.of("-Xshare:auto", "-Xshare:off")) {
            Run run = finish(command("forms", "java " + share + rest).start());
            Expect.equal(List.of("total 42"), run.result());
            Expect.equal(share.endsWith("off"), run.output.contains("LambdaForm$MH"));
        }
    }

    static void testDamage() throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 6; round++) {
            String store = "damaged" + round;
            fill(store, "");
            Expect.equal(0, tool(store, "check").status);
            for (Path file : files(store)) {
                byte[] bytes = Files.readAllBytes(file);
                for (int flip = 0; flip < 10 << round; flip++) bytes[random.nextInt(bytes.length)] ^= 1 << random.nextInt(8);
                Files.write(file, round < 2 ? Arrays.copyOf(bytes, round * bytes.length / 16 * 8) : bytes);
            }
            Expect.equal(1, tool(store, "check").status);
            expectAsWithoutStore(store, "");
        }
        fill("damaged1", "");
    }

    static void testCrowdAndKill() throws Exception {
        List<String> expected = finish(program("crowd", NO_STORE).start()).result();
        List<Process> crowd = new ArrayList<>();
        for (int i = 0; i < 16; i++) crowd.add(command("crowd", "java -cp classes Main").start());
        for (Process each : crowd) Expect.equal(expected, finish(each).result());
        // It writes as it starts, and then waits for its arguments.
        Process killed = command("crowd", "java -m jdk.compiler/com.sun.tools.javac.Main @/dev/stdin").start();
        for (int tries = 0; files("crowd").stream().noneMatch(file -> file.toString().endsWith(".unfinished")); tries++) {
            Expect.that(tries < 3000, "it never wrote");
            Thread.sleep(10);
        }
        killed.destroyForcibly().waitFor();
        Expect.equal(0, finish(command("crowd", "java -m jdk.compiler/com.sun.tools.javac.Main -d out Main.java -cp classes").start()).status);
        fill("crowd", "");
        expectAsWithoutStore("crowd", "");
        Expect.equal(0, tool("crowd", "check").status);
        Expect.that(files("crowd").size() < 10, "segments are merged");
    }

    static void testUnusablePlaces() throws Exception {
        List<String> expected = finish(program("full", NO_STORE).start()).result();
        ProcessBuilder full = program("full", "");
        full.command().addAll(0, List.of("prlimit", "--fsize=1000"));
        Expect.equal(expected, finish(full.start()).result());
        Expect.equal(List.of(), files("full"));
        for (String home : List.of("/proc/self", "/no/such/home", "")) {
            ProcessBuilder homeless = program("", "");
            homeless.environment().remove("XDG_CACHE_HOME");
            homeless.environment().put("HOME", home);
            Expect.equal(expected, finish(homeless.start()).result());
        }
        fill("shared", "");
        for (Path place : List.of(Path.of("shared"), files("shared").get(0).getParent())) {
            Files.setPosixFilePermissions(place, PosixFilePermissions.fromString("rwxrwx---"));
            Run run = expectAsWithoutStore("shared", "");
            Expect.that(!run.loaded("Main") && run.output.contains("others could have written it"), run.output);
            Files.setPosixFilePermissions(place, PosixFilePermissions.fromString("rwx------"));
        }
        for (Path file : files("shared")) Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
        Expect.that(!expectAsWithoutStore("shared", "").loaded("Main"), "files that others could have written");
    }

    static void testToolAndLimit() throws Exception {
        fill("kept", "");
        Launch.expectLine(tool("kept", "list").output, " +\\d+ +0  Main-\\p{XDigit}{16}");
        Expect.equal(0, tool("kept", "export exported").status);
        List<Path> before = files("exported");
        Expect.that(expectAsWithoutStore("exported", "-Dshape=Square").loaded("Main.work"), "an exported store");
        Expect.equal(before, files("exported"));
        Expect.equal("r--r--r--", PosixFilePermissions.toString(Files.getPosixFilePermissions(before.get(0))));
        finish(command("", "chmod -R u+w exported").start());
        Expect.equal(1, tool("kept", "export exported").status);
        Expect.equal(2, tool("kept", "lisst").status);

        Path old = Files.createDirectory(Path.of("kept/Old-0123456789abcdef"));
        Files.write(old.resolve("1.segment"), new byte[2 << 20]);
        Files.setLastModifiedTime(old, java.nio.file.attribute.FileTime.fromMillis(0));
        Path foreign = Files.writeString(Path.of("kept/notes.txt"), "mine");
        finish(command("kept", "java -XX:HearthStoreSize=1m -m jdk.compiler/com.sun.tools.javac.Main -d out Shape.java").start());
        Expect.that(!Files.exists(old) && expectAsWithoutStore("kept", "").loaded("Main.work"), "the oldest goes first");
        Expect.equal(0, tool("kept", "clear").status);
        Expect.equal(List.of(foreign), files("kept"));
    }

    /** A stored module layer is the one that a cold start makes. */
    public static class Layer {
        public static void main(String[] args) {
            ModuleLayer layer = ModuleLayer.boot();
            Module unnamed = Layer.class.getModule();
            List<Module> modules = layer.modules().stream().sorted(Comparator.comparing(Module::getName)).toList();
            for (Module module : modules) {
                StringBuilder line = new StringBuilder(module + " " + module.getDescriptor().toNameAndVersion() + " " + module.getDescriptor().modifiers());
                line.append(module.getClassLoader() == null ? "boot" : module.getClassLoader().getName());
                for (Module other : modules) line.append(module.canRead(other) ? 'r' : '-');
                for (String name : new TreeSet<>(module.getPackages())) line.append(module.isExported(name, unnamed) ? 'e' : '-').append(module.isOpen(name, unnamed) ? 'o' : '-');
                for (var requires : new TreeSet<>(module.getDescriptor().requires())) line.append(requires.modifiers().contains(java.lang.module.ModuleDescriptor.Requires.Modifier.TRANSITIVE));
                System.out.println(line);
            }
            System.out.println(ServiceLoader.load(java.util.spi.ToolProvider.class).stream().map(each -> each.type().getName()).sorted().toList());
            System.out.println(new TreeSet<>(System.getProperties().stringPropertyNames()) + " " + java.sql.Date.class.getModule());
        }
    }

    static void testModuleLayer() throws Exception {
        String path = "-cp " + System.getProperty("java.class.path") + " ";
        for (String flags : List.of("", "--add-modules ALL-DEFAULT", "--add-opens java.base/java.util=ALL-UNNAMED --add-reads java.sql=java.desktop", "--add-opens java.base/none=ALL-UNNAMED", "--add-exports nonsense")) {
            Run cold = finish(command("layers", "java -Xshare:off " + path + flags + " StoreTest$Layer").start());
            for (int round = 0; round < 2; round++) {
                Expect.equal(cold, finish(command("layers", "java " + path + flags + " StoreTest$Layer").start()));
            }
            String log = finish(command("layers", "java -verbose:class " + path + flags + " StoreTest$Layer").start()).output;
            Expect.that(!log.contains("SystemModules$"), flags + " builds the layer again");
        }
    }

    public static void main(String[] args) throws Exception {
        compile("classes", MAIN, SHAPE, SQUARE);
        compile("plugin", PLUGIN);
        testWarmStart();
        testDamage();
        testSecrets();
        testChurn();
        testForms();
        testCrowdAndKill();
        testUnusablePlaces();
        testToolAndLimit();
        testModuleLayer();
        testVerification();
        testChangedPrograms();
    }
}
