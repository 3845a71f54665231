import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Another VM like this one, for tools to be aimed at. Its main method calls {@link #ready}. */
final class Attachee implements AutoCloseable {
    final Process process;
    final long pid;
    /** What it prints once it is ready. */
    final BufferedReader lines;

    Attachee(String flags, Class<?> main) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of((flags + " " + main.getName()).trim().split(" +")));
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        pid = process.pid();
        lines = new BufferedReader(new InputStreamReader(process.getInputStream()));
        StringBuilder text = new StringBuilder();
        for (String line; !"ready".equals(line = lines.readLine()); text.append(line).append('\n')) {
            Expect.that(line != null, "the target has ended:\n" + text);
        }
    }

    /** Waits until the test closes the target. Allocates nothing, once it has been called with no wish to wait. */
    static void ready(boolean waits) throws java.io.IOException {
        System.out.write(READY, 0, waits ? READY.length : 0);
        System.out.flush();
        if (waits) System.in.read();
    }

    private static final byte[] READY = "ready\n".getBytes();

    String jcmd(int status, String command, String... patterns) throws Exception {
        return Launch.tool(status, "jcmd " + pid + " " + command, patterns);
    }

    @Override
    public void close() throws Exception {
        process.getOutputStream().close();
        Expect.equal(0, process.waitFor());
    }
}
