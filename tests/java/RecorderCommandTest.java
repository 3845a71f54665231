// modes: mixed
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** Flight Recorder from outside a program: its flags, jcmd, the jfr tool, and what is left after a kill. */
public class RecorderCommandTest {
    static class Tick extends Event {
        int number;
    }

    static void tick(int number) {
        Tick tick = new Tick();
        tick.number = number;
        tick.commit();
    }

    public static class Brief {
        public static void main(String[] args) {
            tick(42);
        }
    }

    public static class Halt {
        public static void main(String[] args) {
            tick(4);
            new Recording().start();
            tick(5);
            Runtime.getRuntime().halt(3);
        }
    }

    /** Records each number that it reads, and echoes it. */
    public static class Echo {
        public static void main(String[] args) throws Exception {
            BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
            for (String line; (line = in.readLine()) != null; System.out.println(line)) tick(Integer.parseInt(line));
        }
    }

    static void flags() throws Exception {
        Launch.java(0, "-XX:StartFlightRecording=filename=a.jfr -XX:StartFlightRecording:filename=b.jfr,settings=profile "
                + "-XX:FlightRecorderOptions:stackdepth=1,retransform=false", Brief.class,
                "\\[.*\\]\\[info\\]\\[jfr,startup\\] Started recording 2\\..*");
        Launch.tool(0, "jfr summary a.jfr", " RecorderCommandTest\\$Tick +1 .*", " jdk.CodeSweeperStatistics +[1-9].*");
        String printed = Launch.tool(0, "jfr print b.jfr", "  number = 42", "    RecorderCommandTest.tick\\(int\\) line: \\d+");
        Expect.that(!printed.contains("Brief.main"), "one frame a stack trace");
        Launch.java(1, "-XX:StartFlightRecording=durations=1s", Brief.class, ".*durations.*");
        Launch.java(1, "-XX:FlightRecorderOptions=stackdepth=deep", Brief.class, ".*stackdepth must be a positive number.*");
        Expect.equal("", Launch.java(0, "-XX:-FlightRecorder", Brief.class));
    }

    /** The chunk that was open is finished, though no shutdown hook runs. */
    static void halt() throws Exception {
        Launch.java(3, "-XX:FlightRecorderOptions=repository=halted", Halt.class);
        Expect.equal(List.of(5), ticksIn(chunksIn("halted").get(0)));
    }

    static List<Path> chunksIn(String repository) throws Exception {
        try (Stream<Path> files = Files.walk(Path.of(repository))) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static void send(Process process, int number) throws Exception {
        process.outputWriter().write(number + "\n");
        process.outputWriter().flush();
        Expect.equal("" + number, process.inputReader().readLine());
    }

    static List<Integer> ticksIn(Path file) throws Exception {
        return RecordingFile.readAllEvents(file).stream().filter(event -> event.getEventType().getName().endsWith("Tick"))
                .map(event -> event.getInt("number")).toList();
    }

    static void commandsAndKill() throws Exception {
        Process process = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp",
                System.getProperty("java.class.path"), Echo.class.getName()).redirectErrorStream(true).start();
        try {
            String jcmd = "jcmd " + process.pid() + " JFR.";
            send(process, 1);
            Launch.tool(0, jcmd + "configure repositorypath=chunks stackdepth=32", "Stack depth: 32");
            Launch.tool(0, jcmd + "start name=long", "Started recording 1\\..*");
            send(process, 2);
            Launch.tool(0, jcmd + "start name=short settings=none", "Started recording 2\\..*");
            send(process, 3);
            Launch.tool(0, jcmd + "stop name=short filename=short.jfr", "Stopped recording \"short\".*");
            Launch.tool(0, jcmd + "stop name=short", "Could not stop recording .*");
            Launch.tool(0, jcmd + "check", "Recording 1: name=long .*\\(running\\)");
            Launch.tool(0, jcmd + "dump name=long filename=long.jfr", "Dumped recording \"long\".*");
            Expect.equal(List.of(3), ticksIn(Path.of("short.jfr")));
            Expect.equal(List.of(2, 3), ticksIn(Path.of("long.jfr")));
        } finally {
            process.destroyForcibly().waitFor();
        }
        Expect.equal(List.of(2), ticksIn(chunksIn("chunks").get(0)));
        Expect.equal(List.of(3), ticksIn(chunksIn("chunks").get(1)));
    }

    public static void main(String[] args) throws Exception {
        flags();
        halt();
        commandsAndKill();
    }
}
