// modes: mixed
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/** How a VM starts, ends, answers signals and reports a crash: each case starts another VM. */
public class ProcessLifeTest {
    static class Job {
        static void deadlock() throws Exception {
            Object monitor = new Object();
            ReentrantLock lock = new ReentrantLock();
            Thread main = Thread.currentThread();
            lock.lock();
            Thread rival = new Thread(() -> {
                synchronized (monitor) {
                    lock.lock();
                }
            }, "rival");
            rival.start();
            while (rival.getState() != Thread.State.WAITING) Thread.yield();
            new Thread(() -> {
                while (main.getState() != Thread.State.BLOCKED) Thread.yield();
                System.out.println("ready");
            }).start();
            synchronized (monitor) {
                System.out.println("unreachable");
            }
        }

        static void crash() throws Exception {
            Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            ((sun.misc.Unsafe) field.get(null)).setMemory(1L << 46, 64, (byte) 0);
        }

        static native int recurseForever();

        static void outlive(Thread main) {
            while (main.isAlive()) Thread.yield();
            System.out.println("late");
        }

        public static void main(String[] args) throws Exception {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
            Thread main = Thread.currentThread();
            switch (args[0]) {
                case "late" -> new Thread(() -> outlive(main)).start();
                case "exit" -> System.exit(7);
                case "halt" -> Runtime.getRuntime().halt(8);
                case "throw" -> throw new IllegalStateException("thrown");
                case "exhaust" -> System.out.println(new long[1 << 28].length);
                case "loader" -> System.out.println("loader " + Job.class.getClassLoader());
                case "deadlock" -> deadlock();
                case "overflow" -> {
                    System.loadLibrary("ProcessLifeTest");
                    recurseForever();
                }
                default -> crash();
            }
        }
    }

    static Process start(String job, String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(flags));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Job.class.getName(), job));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    static String finish(int status, Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes());
        Expect.that(process.waitFor() == status, "exit status " + process.exitValue() + "\n" + output);
        return output;
    }

    static void contains(String text, String... parts) {
        for (String part : parts) Expect.that(text.contains(part), "no " + part + " in\n" + text);
    }

    static String readThrough(BufferedReader output, String lastLine) {
        return output.lines().takeWhile(line -> !line.equals(lastLine)).collect(Collectors.joining("\n"));
    }

    static void signal(String name, Process process) throws Exception {
        Expect.equal(0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor());
    }

    static void answersSignals() throws Exception {
        Process process = start("deadlock");
        try {
            BufferedReader output = new BufferedReader(new InputStreamReader(process.getInputStream()));
            readThrough(output, "ready");
            signal("PIPE", process);
            signal("QUIT", process);
            contains(readThrough(output, "Found 1 deadlock."), "Full thread dump ", "\"main\" #1 prio=5 ",
                    "java.lang.Thread.State: BLOCKED (on object monitor)", "\t- waiting to lock <0x", "\t- locked <0x",
                    "\t- parking to wait for  <0x", "which is held by \"rival\"");
            signal("TERM", process);
            readThrough(output, "hook");
            Expect.equal(143, process.waitFor());
        } finally {
            process.destroyForcibly();
        }
    }

    public static void main(String[] args) throws Exception {
        Expect.equal("late\nhook\n", finish(0, start("late")));
        Expect.equal("hook\n", finish(7, start("exit")));
        Expect.equal("", finish(8, start("halt")));
        contains(finish(1, start("throw")), "Exception in thread \"main\" java.lang.IllegalStateException: thrown", "hook");
        Expect.equal("Terminating due to java.lang.OutOfMemoryError: Java heap space\n",
                finish(3, start("exhaust", "-Xmx32m", "-XX:+ExitOnOutOfMemoryError")));
        contains(finish(0, start("loader", "-Xbootclasspath/a:" + System.getProperty("java.class.path"))), "loader null");
        contains(finish(1, start("late", "--add-modules=no.such")), "Module no.such not found");
        contains(finish(1, start("late", "-agentlib:nosuch")), "nosuch");
        contains(finish(1, start("late", "-Djava.ext.dirs=lib")), "-Djava.ext.dirs=lib is not supported");
        contains(finish(1, start("late", "-Dsun.boot.library.path=/a:/" + "b".repeat(5000))), "maximum path length");
        answersSignals();
        contains(finish(134, start("crash", "-XX:ErrorFile=crash.log")), "SIGSEGV", "crash.log");
        contains(Files.readString(Path.of("crash.log")), "libjvm.so+0x", "ProcessLifeTest$Job.crash");
        String libraries = "-Djava.library.path=" + System.getProperty("java.library.path");
        contains(finish(134, start("overflow", libraries, "-XX:ErrorFile=overflow.log")), "SIGSEGV", "overflow.log");
        contains(Files.readString(Path.of("overflow.log")), "libProcessLifeTest.so+0x", "ProcessLifeTest$Job.main");
    }
}
