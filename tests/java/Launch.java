import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts another VM like this one, for tests of what it prints. */
final class Launch {
    private Launch() {}

    /** Returns both output streams. Each pattern must match a whole line of them. */
    static String java(int status, String flags, Class<?> main, String... patterns) throws Exception {
        return tool(status, "java " + flags + " " + main.getName(), patterns);
    }

    /** Runs a command of this JDK's bin folder, on this class path. */
    static String tool(int status, String commandLine, String... patterns) throws Exception {
        List<String> command = new ArrayList<>(List.of(commandLine.split(" +")));
        command.set(0, System.getProperty("java.home") + "/bin/" + command.get(0));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process process = builder.start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes());
        Expect.that(process.waitFor() == status, commandLine + ": exit status " + process.exitValue() + "\n" + output);
        for (String pattern : patterns) expectLine(output, pattern);
        return output;
    }

    static Matcher expectLine(String text, String pattern) {
        Matcher matcher = Pattern.compile("(?m)^" + pattern + "$").matcher(text);
        Expect.that(matcher.find(), "no " + pattern + " in\n" + text);
        return matcher;
    }
}
