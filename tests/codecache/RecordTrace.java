import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Records where a program's interpreted time goes, for eviction_policy_test.cpp:
 *
 * <pre>java -Xint RecordTrace VERBOSE_LOG TRACE MAIN_CLASS ARGUMENTS...</pre>
 *
 * The -Xjit:verbose log of an earlier run gives the sizes. The trace's first line has each method's bytes of cold
 * code. Each other line is a quarter of a second, as pairs of a method's number and its milliseconds.
 */
public final class RecordTrace {
    static final int PERIODS = 40, SAMPLES_PER_PERIOD = 250;
    static final Pattern BODY = Pattern.compile("(?m)^\\+ \\((?:profiled )?cold\\) ([^(]+)\\S+ @ (\\w+)-(\\w+)");

    public static void main(String[] args) throws Exception {
        Map<String, Long> sizes = new HashMap<>();
        for (Matcher body = BODY.matcher(Files.readString(Path.of(args[0]))); body.find(); ) {
            long size = Long.parseLong(body.group(3), 16) - Long.parseLong(body.group(2), 16);
            sizes.merge(body.group(1).replace('/', '.'), size, Math::max);
        }
        Thread program = new Thread(() -> {
            try {
                Object arguments = Arrays.copyOfRange(args, 3, args.length);
                Class.forName(args[2]).getMethod("main", String[].class).invoke(null, arguments);
            } catch (ReflectiveOperationException failure) {
                throw new IllegalStateException(failure);
            }
        });
        program.setDaemon(true);
        program.start();

        Map<String, Integer> numbers = new LinkedHashMap<>();
        List<String> periods = new ArrayList<>();
        while (periods.size() < PERIODS && program.isAlive()) {
            Map<Integer, Integer> samples = new TreeMap<>();
            for (int i = 0; i < SAMPLES_PER_PERIOD; i++) {
                Thread.sleep(1);
                StackTraceElement[] stack = program.getStackTrace();
                String method = stack.length == 0 ? "" : stack[0].getClassName() + "." + stack[0].getMethodName();
                if (sizes.containsKey(method)) samples.merge(numbers.computeIfAbsent(method, m -> numbers.size()), 1, Integer::sum);
            }
            periods.add(samples.entrySet().stream().map(e -> e.getKey() + " " + e.getValue()).collect(Collectors.joining(" ")));
        }
        try (PrintStream trace = new PrintStream(args[1])) {
            trace.println(numbers.keySet().stream().map(m -> sizes.get(m).toString()).collect(Collectors.joining(" ")));
            periods.forEach(trace::println);
        }
    }
}
