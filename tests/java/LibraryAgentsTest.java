// modes: mixed
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.jar.JarFile;

/** Debian's JaCoCo and Byte Buddy. The programs are compiled here, since the tests' class path has neither. */
public final class LibraryAgentsTest {
    static final String JARS = "/usr/share/java/";

    static final class Covered {
        static int classify(int value) {
            if (value < 0) return -1;
            return value % 2 == 0 ? 2 : 1;
        }

        static void neverCalled() {}

        public static void main(String[] args) {
            int sum = 0;
            for (int i = 0; i < 200_000; i++) sum += classify(i == 199_999 ? i : 2 * i);
            System.out.println(sum);
        }
    }

    static final String REPORT = """
            import java.io.*;
            import org.jacoco.core.analysis.*;

            class Report {
                public static void main(String[] args) throws Exception {
                    var loader = new org.jacoco.core.tools.ExecFileLoader();
                    loader.load(new File("jacoco.exec"));
                    var builder = new CoverageBuilder();
                    new Analyzer(loader.getExecutionDataStore(), builder).analyzeAll(new File("Covered.bin"));
                    for (IMethodCoverage method : builder.getClasses().iterator().next().getMethods()) {
                        System.out.println(method.getName() + " " + method.getInstructionCounter().getMissedCount() + " "
                                + method.getBranchCounter().getCoveredCount() + "/" + method.getBranchCounter().getTotalCount());
                    }
                }
            }
            """;

    static final String BUDDY = """
            import net.bytebuddy.agent.ByteBuddyAgent;
            import net.bytebuddy.agent.builder.AgentBuilder;
            import net.bytebuddy.asm.Advice;
            import static net.bytebuddy.matcher.ElementMatchers.named;

            public class Buddy {
                static class Tariff {
                    int rate(int units) { return units & 1; }
                }

                static class Surcharge {
                    @Advice.OnMethodExit static void exit(@Advice.Return(readOnly = false) int rate) { rate += 10; }
                }

                static long bill() {
                    long sum = 0;
                    Tariff tariff = new Tariff();
                    for (int i = 0; i < 2_000_000; i++) sum += tariff.rate(i);
                    return sum;
                }

                public static void main(String[] args) {
                    long before = bill();
                    var tool = ByteBuddyAgent.install();
                    var agent = new AgentBuilder.Default().disableClassFormatChanges()
                            .with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION).type(named("Buddy$Tariff"))
                            .transform((builder, type, loader, module, domain) -> builder.visit(Advice.to(Surcharge.class).on(named("rate"))))
                            .installOn(tool);
                    long during = bill();
                    agent.reset(tool, AgentBuilder.RedefinitionStrategy.RETRANSFORMATION);
                    System.out.println(before + " " + during + " " + bill());
                }
            }
            """;

    static String classPath(String... jars) {
        return "-cp ." + String.join("", Arrays.stream(jars).map(jar -> ":" + JARS + jar + ".jar").toList());
    }

    public static void main(String[] args) throws Exception {
        try (JarFile outer = new JarFile(JARS + "org.jacoco.agent.jar")) {
            Files.copy(outer.getInputStream(outer.getEntry("jacocoagent.jar")), Path.of("jacocoagent.jar"));
        }
        Launch.java(0, "-Xbatch -javaagent:jacocoagent.jar", Covered.class, "399999");
        Files.copy(Covered.class.getResourceAsStream("LibraryAgentsTest$Covered.class"), Path.of("Covered.bin"));
        Files.writeString(Path.of("Report.java"), REPORT);
        Launch.tool(0, "java " + classPath("org.jacoco.core", "asm-all") + " Report.java", "classify 2 3/4", "neverCalled 1 0/0", "main 0 4/4");

        String buddy = classPath("byte-buddy", "byte-buddy-agent");
        Files.writeString(Path.of("Buddy.java"), BUDDY);
        Launch.tool(0, "javac " + buddy + " Buddy.java");
        Launch.tool(0, "java " + buddy + " Buddy", "1000000 21000000 1000000");
    }
}
