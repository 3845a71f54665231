// flags: --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// modes: mixed
import com.sun.jdi.*;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Debugs a program that is in optimized code, through the JDK's own agent on the loopback interface. */
public final class DebuggerTest {
    static final class Program {
        static volatile boolean isHot, isDone, throwsNext;
        static long watched;

        static int leaf(int value, String label) {
            int doubled = value * 2;
            long wide = doubled + 10_000_000_000L;
            if (throwsNext) fail();
            return (int) (wide - 10_000_000_000L) + label.length() + (value == 999 ? rest() : 0);
        }

        static int rest() {
            Thread.yield();
            return 0;
        }

        static void fail() {
            throwsNext = false;
            throw new IllegalStateException("on request");
        }

        static int middle(int value) {
            double unused = value + 0.5;
            int[] box = {value};
            int bonus = 0;
            int result = leaf(box[0], "tag");
            return result + bonus;
        }

        static int bystander(int value) {
            return value * 31 + 7;
        }

        public static void main(String[] args) {
            for (int round = 0; !isDone; round++) {
                int value = round % 1000;
                try {
                    int result = middle(value);
                    if (result != value * 2 + 3) watched = result - value * 2;
                } catch (IllegalStateException expected) {
                    watched = -1;
                }
                if (bystander(value) < 0 || round == 300_000) becomeHot();
            }
        }

        static void becomeHot() {
            isHot = true;
        }
    }

    static final String AGENT = "-agentlib:jdwp=transport=dt_socket,";
    VirtualMachine vm;
    EventRequestManager requests;
    ThreadReference thread;
    ClassType program;

    static Process start(String command) throws Exception {
        ProcessBuilder builder = new ProcessBuilder((System.getProperty("java.home") + "/bin/" + command).split(" +"));
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process process = builder.redirectErrorStream(true).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        return process;
    }

    <T extends Event> T await(EventRequest request, Class<T> type) throws Exception {
        request.enable();
        vm.resume();
        for (;;) {
            EventSet set = vm.eventQueue().remove(60_000);
            Expect.that(set != null, "no " + type);
            for (Event event : set) {
                if (event.request() != request) continue;
                requests.deleteEventRequest(request);
                if (event instanceof LocatableEvent located) thread = located.thread();
                return type.cast(event);
            }
        }
    }

    Method method(String name) {
        return program.methodsByName(name).get(0);
    }

    void runTo(String name, int line) throws Exception {
        await(requests.createBreakpointRequest(method(name).allLineLocations().get(line)), BreakpointEvent.class);
    }

    /** As "method:line", counting from the method's first. */
    String step(int depth) throws Exception {
        Location at = await(requests.createStepRequest(thread, StepRequest.STEP_LINE, depth), StepEvent.class).location();
        return at.method().name() + ":" + (at.lineNumber() - at.method().location().lineNumber());
    }

    Value local(int depth, String name) throws Exception {
        return thread.frame(depth).getValue(thread.frame(depth).visibleVariableByName(name));
    }

    int number(int depth, String name) throws Exception {
        return ((PrimitiveValue) local(depth, name)).intValue();
    }

    long nextWatchedWrite() throws Exception {
        Field field = program.fieldByName("watched");
        return ((LongValue) await(requests.createModificationWatchpointRequest(field), ModificationWatchpointEvent.class).valueToBe()).value();
    }

    /** Lets it run until it is back in compiled code, and stops it in a call that `middle` has made. */
    int suspendInMiddle() throws Exception {
        for (;;) {
            vm.resume();
            Thread.sleep(20);
            vm.suspend();
            for (int depth = 1; depth < thread.frameCount(); depth++) {
                StackFrame frame = thread.frame(depth);
                if (frame.location().method().equals(method("middle"))) return depth;
            }
        }
    }

    void localsAndSteps() throws Exception {
        runTo("leaf", 2);
        int value = number(0, "value");
        Expect.equal(value * 2 + 10_000_000_000L, ((LongValue) local(0, "wide")).value());
        Expect.equal("tag", ((StringReference) local(0, "label")).value());
        Expect.equal(value + 0.5, ((DoubleValue) local(1, "unused")).value());
        Expect.equal(vm.mirrorOf(value), ((ArrayReference) local(1, "box")).getValue(0));
        Expect.equal(value, number(2, "round") % 1000);
        Expect.equal(vm.mirrorOf(38), program.invokeMethod(thread, method("bystander"), List.of(vm.mirrorOf(1)), 0));
        List<String> path = new ArrayList<>();
        for (int depth : new int[] {StepRequest.STEP_OVER, StepRequest.STEP_OUT, StepRequest.STEP_OVER, StepRequest.STEP_OUT,
                StepRequest.STEP_OVER, StepRequest.STEP_OVER, StepRequest.STEP_OVER, StepRequest.STEP_INTO}) {
            path.add(step(depth));
        }
        Expect.equal(List.of("leaf:3", "middle:3", "middle:4", "main:3", "main:4", "main:7", "main:8", "bystander:0"), path);
    }

    void changesToFrames() throws Exception {
        int depth = suspendInMiddle();
        thread.frame(depth).setValue(thread.frame(depth).visibleVariableByName("bonus"), vm.mirrorOf(40));
        Expect.equal(40, number(depth, "bonus"));
        Expect.equal(43L, nextWatchedWrite());

        runTo("leaf", 1);
        thread.forceEarlyReturn(vm.mirrorOf(number(0, "doubled") + 99));
        Expect.equal(99L, nextWatchedWrite());

        runTo("leaf", 3);
        int round = number(2, "round");
        thread.popFrames(thread.frame(1));
        Expect.equal(1, thread.frameCount());
        runTo("leaf", 3);
        Expect.equal(List.of(round, round % 1000), List.of(number(2, "round"), number(0, "value")));
    }

    void exceptionsAndCalls() throws Exception {
        program.setValue(program.fieldByName("throwsNext"), vm.mirrorOf(true));
        ExceptionEvent thrown = await(requests.createExceptionRequest(null, true, true), ExceptionEvent.class);
        Expect.equal(List.of("fail", "main"), List.of(thrown.location().method().name(), thrown.catchLocation().method().name()));
        Expect.equal("main:5", step(StepRequest.STEP_OVER));
        Expect.equal(-1L, nextWatchedWrite());

        MethodEntryRequest entry = requests.createMethodEntryRequest();
        entry.addThreadFilter(thread);
        Expect.equal("bystander", await(entry, MethodEntryEvent.class).method().name());
        int value = number(0, "value");
        MethodExitRequest exit = requests.createMethodExitRequest();
        exit.addThreadFilter(thread);
        Expect.equal(vm.mirrorOf(value * 31 + 7), await(exit, MethodExitEvent.class).returnValue());
    }

    void hotSwap() throws Exception {
        runTo("middle", 0);
        vm.redefineClasses(Map.of(program, Rewrite.constant(Rewrite.bytesOf(Program.class), "tag", "longer")));
        Expect.equal(List.of(true, false), List.of(thread.frame(0).location().method().isObsolete(), thread.frame(1).location().method().isObsolete()));
        Expect.equal(6L, nextWatchedWrite());
        runTo("leaf", 0);
        Expect.equal("longer", ((StringReference) local(0, "label")).value());
    }

    void session(String flags) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().get(0);
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        arguments.get("timeout").setValue("60000");
        String port = connector.startListening(arguments).replaceAll(".*:", "");
        Process process = start("java " + flags + " " + AGENT + "address=127.0.0.1:" + port + " " + Program.class.getName());
        vm = connector.accept(arguments);
        connector.stopListening(arguments);
        requests = vm.eventRequestManager();
        Expect.that(vm.eventQueue().remove().iterator().next() instanceof VMStartEvent, "the first event");
        ClassPrepareRequest prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter(Program.class.getName());
        program = (ClassType) await(prepare, ClassPrepareEvent.class).referenceType();
        runTo("becomeHot", 0);
        localsAndSteps();
        changesToFrames();
        exceptionsAndCalls();
        Expect.equal(1L, vm.instanceCounts(vm.classesByName("java.lang.Runtime"))[0]);
        Expect.that(thread.threadGroup().referringObjects(0).contains(thread), "a thread refers to its group");
        hotSwap();
        program.setValue(program.fieldByName("isDone"), vm.mirrorOf(true));
        vm.dispose();
        Expect.equal("", new String(process.getInputStream().readAllBytes()));
        Expect.equal(0, process.waitFor());
    }

    /** Types lines at a tool, each after the answer to the one before. */
    record Dialogue(Process tool, BufferedReader output) {
        Dialogue(Process tool) {
            this(tool, new BufferedReader(new InputStreamReader(tool.getInputStream())));
        }

        String ask(String line, String answer) throws Exception {
            new PrintStream(tool.getOutputStream(), true).println(line);
            StringBuilder seen = new StringBuilder();
            while (!seen.toString().matches("(?s).*" + answer)) {
                int next = output.read();
                Expect.that(next >= 0, "no " + answer + " in " + seen);
                seen.append((char) next);
            }
            return seen.toString();
        }
    }

    static void jdb() throws Exception {
        Dialogue java = new Dialogue(start("java -Xbatch " + AGENT + "server=y,address=127.0.0.1:0 " + Program.class.getName()));
        String port = java.output().readLine().replaceAll(".*: ", "");
        Dialogue jdb = new Dialogue(start("jdb -attach 127.0.0.1:" + port));
        String prompt = "main\\[1\\] ", name = Program.class.getName();
        jdb.ask("", "VM Started.*" + prompt);
        jdb.ask("stop in " + name + ".becomeHot", "Deferring.*" + prompt);
        jdb.ask("run", "Breakpoint hit.*becomeHot.*" + prompt);
        jdb.ask("stop in " + name + ".leaf", "Set breakpoint.*" + prompt);
        jdb.ask("cont", "Breakpoint hit.*leaf.*" + prompt);
        jdb.ask("step", "Step completed.*leaf.*" + prompt);
        jdb.ask("locals", "value = 1\nlabel = \"tag\"\nLocal variables:\ndoubled = 2\n" + prompt);
        jdb.ask("where", "leaf.*middle.*main.*" + prompt);
        jdb.ask("clear " + name + ".leaf", "Removed.*" + prompt);
        jdb.ask("set " + name + ".isDone = true", "= true.*" + prompt);
        jdb.ask("cont", "The application exited");
        String rest = java.output().lines().toList().toString();
        Expect.that(java.tool().waitFor() == 0, rest);
    }

    static void jshell() throws Exception {
        Dialogue shell = new Dialogue(start("jshell -J-Djava.util.prefs.userRoot=."));
        shell.ask("int f(int a) { return a + 1; }", "created method f");
        shell.ask("int f(int a) { return a * 2; }", "modified method f");
        shell.ask("f(21)", "==> 42");
        shell.ask("/exit", "Goodbye");
        Expect.equal(0, shell.tool().waitFor());
    }

    public static void main(String[] args) throws Exception {
        String optimized = "-Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+VerifyOptimizer ";
        for (String flags : List.of("", "-Xint", optimized + "-Xjit:count=10,optLevel=hot -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::leaf",
                optimized + "-XX:HearthStress=deoptimize", "-XX:HearthStress=move-objects -XX:HearthStressInterval=5000")) {
            new DebuggerTest().session(flags);
        }
        jdb();
        jshell();
    }
}
