// modes: mixed
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The options that pick methods and trace their compilation: each case starts another VM. */
public class CompilerControlTest {
    static class Job {
        static int first(int x) { return x + 1; }

        static int second(int x) { return first(x) * 3; }

        public static void main(String[] args) {
            for (int i = 0; i < 1000; i++) Expect.that(second(i) == 3 * i + 3, "a wrong result");
        }
    }

    static final String JOB = "CompilerControlTest$Job";
    static final String HOT = "-Xjit:verbose,count=5,profileCount=50,firstOptLevel=hot";

    static String run(int status, String... flags) throws Exception {
        return Launch.java(status, "-Xbatch " + String.join(" ", flags), Job.class);
    }

    static List<String> compiled(String log) {
        return log.lines().filter(line -> line.startsWith("+"))
                .map(line -> line.replaceAll("^.*?\\) (\\S+)\\(.*", "$1")).distinct().toList();
    }

    static String takeFile(String prefix) throws Exception {
        try (Stream<Path> files = Files.list(Path.of("."))) {
            Path path = files.filter(file -> file.getFileName().toString().startsWith(prefix)).findAny().orElseThrow();
            String text = Files.readString(path);
            Files.delete(path);
            return text;
        }
    }

    static void expectIn(String text, String part) { Expect.that(text.contains(part), "no " + part + " in\n" + text); }

    public static void main(String[] args) throws Exception {
        String only = "-XX:CompileCommand=compileonly," + JOB + "::second";
        Expect.equal(List.of(JOB + ".second"), compiled(run(0, HOT, only)));
        Expect.equal(List.of(JOB + ".first"), compiled(run(0, HOT, "-XX:CompileOnly=" + JOB + "::first")));

        run(0, HOT + ",traceCode,log=trace", only, "-XX:CompileCommand=inline,*::first");
        String trace = takeFile("trace.");
        expectIn(trace, "first(I)I: inlined");
        expectIn(trace, "  ret\n");
        Files.writeString(Path.of("commands"), "\uFEFF# A comment.\r\n\r\nquiet\r\n exlude a::b\r\n  dontinline  *Job  first \r\n");
        expectIn(run(0, HOT + ",traceIlGen,log=trace", only, "-XX:CompileCommandFile=commands"), "line 4, column 2: there is no command");
        expectIn(takeFile("trace."), "first(I)I: excluded");
        expectIn(run(0, "-XX:CompileCommand=exlude,a::b"), "there is no command 'exlude'");

        String notMain = "-XX:CompileCommand=exclude,*::main";
        List<String> lines = run(0, HOT, notMain, "-XX:CompileCommand=dontinline,*::first")
                .lines().filter(line -> line.contains("(hot) " + JOB)).toList();
        Expect.equal(2, lines.size());
        Files.writeString(Path.of("limits"), "\uFEFF" + String.join("\r\n", lines));
        Expect.equal(2, compiled(run(0, HOT + ",limitfile=limits")).size());
        Expect.equal(compiled(lines.get(1)), compiled(run(0, HOT + ",limitFile=(limits,2,2),count=4")));
        expectIn(run(1, "-Xjit:limitfile=absent"), "cannot read the limitfile 'absent'");

        run(0, HOT, only, "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=xml-%p");
        String xml = takeFile("xml-");
        expectIn(xml, "<nmethod compiler='hot'");
        expectIn(xml, "method='" + JOB + " second (I)I'");
        Expect.that(xml.endsWith("</hotspot_log>\n"), xml);
    }
}
