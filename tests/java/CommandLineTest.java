// modes: mixed
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a user sees for options, good and bad: each case starts another VM. */
public class CommandLineTest {
    static class Job {
        public static void main(String[] args) {
            System.gc();
            System.out.println("max " + (Runtime.getRuntime().maxMemory() >> 20));
            System.out.println("processors " + Runtime.getRuntime().availableProcessors());
        }
    }

    static String run(int status, String flags, String... patterns) throws Exception {
        return Launch.java(status, flags, Job.class, patterns);
    }

    static String onlyFile(String prefix) throws IOException {
        try (Stream<Path> files = Files.list(Path.of("."))) {
            List<Path> found = files.filter(file -> file.getFileName().toString().startsWith(prefix)).toList();
            Expect.equal(1, found.size());
            return Files.readString(found.get(0));
        }
    }

    public static void main(String[] args) throws Exception {
        run(1, "-Xfoo", "Unrecognized option: -Xfoo");
        run(1, "-XX:+UseSerialGc", "Did you mean '\\(\\+/-\\)UseSerialGC'\\?");
        run(1, "-Xmx64g", "-Xmx64g is too large.*");
        run(1, "-Xlog:gc:no/such/folder", "Error opening log file 'no/such/folder'.*");

        run(0, "-Xmx29g", "max 29696");
        run(0, "-Xmx4m", "max 4");
        run(0, "-XX:MaxRAM=1g -XX:MaxRAMPercentage=50 -XX:ActiveProcessorCount=7", "max 512", "processors 7");
        run(0, "-Xmx32m -XX:+PrintFlagsFinal", " +size_t MaxHeapSize += 33554432 +\\{product\\} \\{command line\\}");

        String collection = "GC\\(0\\) Pause Full \\(System.gc\\(\\)\\) \\d+M->\\d+M\\(\\d+M\\) [\\d.]+ms";
        run(0, "-verbose:gc", "\\[[\\d.]+s\\]\\[info\\]\\[gc\\] " + collection);
        Expect.that(!run(0, "-verbose:gc -XX:+DisableExplicitGC").contains("Pause"), "System.gc() was not disabled");
        run(0, "-Xlog:gc:file=gc-%p.log:none");
        Launch.expectLine(onlyFile("gc-"), collection);
        run(0, "-verbose:class", ".*\\] java.lang.Object source: jrt:/java.base");

        run(0, "-Xcomp -XX:+CITime", "cold +[1-9]\\d* +[1-9]\\d* +[1-9]\\d* +[\\d.]+ +[1-9]\\d*");
        run(0, "-Xjit:count=0,limit={*Job.main*},verbose,vlog=jit");
        List<String> compiled = onlyFile("jit.").lines().filter(line -> line.startsWith("+")).toList();
        Expect.that(compiled.size() == 1 && compiled.get(0).contains("Job.main"), "compiled: " + compiled);
        Expect.that(!run(0, "-Xint -Xcomp -Xjit:count=0,verbose").contains("\n+ "), "-Xint compiled something");
    }
}
