// modes: mixed
// flags: -Xbatch -Xjit:count=10,profileCount=200,firstOptLevel=hot -XX:CompileCommand=dontinline,*Job::kept -XX:CompileCommand=exclude,*Job::barred -XX:CompileCommand=exclude,*Test::*
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;

/** What the VM says about its compilers: Compiler.explain, the logs, directives, and names for perf. */
public class ExplainTest {
    static class Job {
        static int surprise;

        static int small(int x) {
            if (x < 0) surprise = new Throwable().getStackTrace()[0].getLineNumber();
            return x + 1;
        }

        static int kept(int x) { return x * 3; }

        static int barred(int x) { return x * 5; }

        static int outer(int x) { return small(x) + kept(x) + barred(x); }

        static int directed(int x) { return x * 7; }

        static int unused() { return 0; }

        public static void main(String[] args) {
            for (int i = 0; i < 1000; i++) outer(i);
            outer(-1);
        }
    }

    static class Crowd {
        public static void main(String[] args) throws Exception {
            Job.main(args);
            System.out.println(Commands.run("compilerExplain", "java.lang.String") + "pid " + ProcessHandle.current().pid());
        }
    }

    static void explains(String pattern, String... lines) throws Exception {
        String text = Commands.run("compilerExplain", pattern);
        for (String line : lines) Launch.expectLine(text, " *" + line);
    }

    static void explanations() throws Exception {
        for (int i = 0; i < 1000; i++) Job.outer(i);
        explains("ExplainTest$Job::outer", "ExplainTest\\$Job.outer\\(I\\)I", "Runs as hot code \\(#\\d+, \\d+ bytes\\), because .*",
                "line \\d+: inlined \\S+small\\(I\\)I: worth its size", "line \\d+: did not inline \\S+kept\\(I\\)I: excluded");
        explains("Job.small(I)", "It is inlined in ExplainTest\\$Job.outer\\(I\\)I");
        explains("ExplainTest$Job", "Runs in the interpreter, because a flag, a compile command or a directive excludes it.",
                "\\d other matching methods have never been called.");
        Job.outer(-1);
        explains("{*Job.outer}", "[\\d.]+ s  deoptimized at ExplainTest.java:" + Job.surprise
                + " in the inlined \\S+small\\(I\\)I: code #\\d+ had not expected a path that had never run, and was discarded");
        explains("Nothing::here", "No loaded method matches 'Nothing::here'.*");
    }

    static void directives() throws Exception {
        Files.writeString(Path.of("good"), "\uFEFF[ /* Cold only. */\r\n{match: \"*Job::directed\", c2: {Exclude: true, PrintAssembly: true}},\r\n]");
        Expect.equal("Warning: good: line 2, column 47: PrintAssembly is not implemented and has no effect\n1 compiler directives added\n",
                Commands.run("compilerDirectivesAdd", "good"));
        String inForce = Commands.run("compilerDirectivesPrint");
        Files.writeString(Path.of("bad"), "[{match: \"a.b\"},\n {match: \"c.d\", Exlude: true}]");
        Expect.thrown(IllegalArgumentException.class, "No directive was added from bad: line 2, column 17: there is no key 'Exlude'. Did you mean 'Exclude'?",
                () -> Commands.run("compilerDirectivesAdd", "bad"));
        Expect.equal(inForce, Commands.run("compilerDirectivesPrint"));
        Launch.java(1, "-XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile=bad", Job.class, "Invalid CompilerDirectivesFile bad: line 2, column 17: .*");

        for (int i = 0; i < 1000; i++) Job.directed(i);
        explains("*Job::directed", "Runs as cold code \\(\\d+ bytes\\), because a flag or a directive keeps it from the optimizer.");
        Commands.run("compilerDirectivesRemove");
        for (int i = 0; i < 1000; i++) Job.directed(i);
        explains("*Job::directed", "Runs as hot code .*");
    }

    static void logs() throws Exception {
        String flags = "-Xbatch -XX:CompileOnly=*Job::outer -Xjit:count=10,profileCount=200,firstOptLevel=hot";
        Launch.java(0, flags + " -XX:+PrintCompilation -XX:+UnlockDiagnosticVMOptions -XX:+PrintInlining", Job.class,
                " +\\d+ +1 +3 +ExplainTest\\$Job::outer \\(15 bytes\\)",
                " +\\d+ +2 +b +4 +\\S+outer \\(15 bytes\\)\n +@ 1 +\\S+small \\(\\d+ bytes\\) +inline: worth its size",
                " +\\d+ +2 +4 +\\S+outer \\(15 bytes\\) +made not entrant: a speculation failed");
        Launch.java(0, flags + ",verbose={inlining|compilePerformance}", Job.class, "#JITSTATE: .* NOT_STARTUP", "#PERF: +t=\\d+ Compiled 2 bodies .*",
                "#INL: +id=2 depth=0 \\S+outer\\(I\\)I bci=1 line=\\d+ inlined \\S+small\\(I\\)I: worth its size");
    }

    /** Replays the dump as perf does; the result must agree with the map that was written at exit. */
    static void perfNames() throws Exception {
        String output = Launch.java(0, "-Xbatch -XX:HearthStress=evict-code -XX:HearthStressInterval=200 -XX:+PerfJitDump "
                + "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit", Crowd.class, " +[\\d.]+ s  evicted \\(\\w+ #\\d+, \\d+ bytes\\): .*");
        String pid = Launch.expectLine(output, "pid (\\d+)").group(1);
        ByteBuffer dump = ByteBuffer.wrap(Files.readAllBytes(Path.of("jit-" + pid + ".dump"))).order(ByteOrder.LITTLE_ENDIAN);
        TreeMap<Long, String> names = new TreeMap<>();
        TreeMap<Long, String> byIndex = new TreeMap<>();
        int moves = 0;
        for (int at = dump.getInt(8); at < dump.limit(); at += dump.getInt(at + 4)) {
            int move = dump.getInt(at);
            moves += move;
            long start = dump.getLong(at + 24);
            int size = (int) dump.getLong(at + 40 + 8 * move);
            long index = dump.getLong(at + 48 + 8 * move);
            if (move == 0) byIndex.put(index, new String(dump.array(), at + 56, dump.getInt(at + 4) - 57 - size));
            names.subMap(start, start + size).clear();
            names.put(start, byIndex.get(index));
        }
        Expect.that(moves > 0, "no code has moved");
        Path map = Path.of("/tmp/perf-" + pid + ".map");
        String text = Files.readString(map);
        Files.delete(map);
        Launch.expectLine(text, "0x\\w+ 0x\\w+ Interpreter");
        Launch.expectLine(text, "0x\\w+ 0x\\w+ java.lang.String.\\S+ \\[\\w+\\]");
        for (String line : text.split("\n")) Expect.equal(line.split(" ", 3)[2], names.get(Long.decode(line.split(" ")[0])));
    }

    public static void main(String[] args) throws Exception {
        explanations();
        directives();
        logs();
        perfNames();
    }
}
