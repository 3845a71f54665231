// modes: mixed
import com.sun.tools.attach.VirtualMachine;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** The JDK's tools, and the protocol beneath them, against VMs that this test starts. */
public class AttachTest {
    static class Stuck {
        static final Stuck[] KEPT = new Stuck[1234];

        public static void main(String[] args) throws Exception {
            java.util.Arrays.setAll(KEPT, i -> new Stuck());
            ReentrantLock lock = new ReentrantLock();
            Thread[] pair = new Thread[2];
            java.util.concurrent.Phaser both = new java.util.concurrent.Phaser(2);
            pair[0] = new Thread(() -> { lock.lock(); both.arriveAndAwaitAdvance(); synchronized (KEPT) { } }, "left");
            pair[1] = new Thread(() -> { synchronized (KEPT) { both.arriveAndAwaitAdvance(); lock.lock(); } }, "right");
            for (Thread thread : pair) {
                thread.setDaemon(true);
                thread.start();
            }
            while (pair[0].getState() != Thread.State.BLOCKED || !lock.hasQueuedThreads()) Thread.sleep(1);
            Attachee.ready(true);
        }
    }

    static class Full {
        static Full last;
        final Full earlier = last;

        public static void main(String[] args) throws Exception {
            Attachee.ready(false);
            System.in.available();
            for (int failures = 0; failures < 3; ) {
                try {
                    last = new Full();
                } catch (OutOfMemoryError expected) {
                    failures++;
                }
            }
            Attachee.ready(true);
            last = null;
        }
    }

    static Path socketOf(Attachee target) { return Path.of("/tmp/.java_pid" + target.pid); }

    static String request(Attachee target, String bytes) throws Exception {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socketOf(target)))) {
            channel.write(ByteBuffer.wrap(bytes.getBytes()));
            channel.shutdownOutput();
            return new String(Channels.newInputStream(channel).readAllBytes());
        }
    }

    static String command(Attachee target, String line) throws Exception { return request(target, "1\0jcmd\0" + line + "\0\0\0"); }

    static void tools(Attachee target) throws Exception {
        Launch.tool(0, "jps -v", target.pid + " AttachTest\\$Stuck -Xmx64m -Dgreeting=hello");
        Launch.tool(0, "jstack -l " + target.pid, "Found one Java-level deadlock:", "\t- locked <0x\\w+> \\(a \\[LAttachTest\\$Stuck;\\)",
                "   Locked ownable synchronizers:\n\t- <0x\\w+> \\(a java.util.concurrent.locks.ReentrantLock\\$NonfairSync\\)");
        Launch.tool(0, "jmap -histo " + target.pid, " +\\d+: +1234 +9872 +AttachTest\\$Stuck");
        Launch.tool(0, "jinfo -flag +PrintConcurrentLocks " + target.pid);
        Launch.tool(0, "jinfo " + target.pid, "greeting=hello", ".*-XX:MaxHeapSize=67108864 .*-XX:\\+PrintConcurrentLocks.*", "jvm_args: -Xmx64m -Dgreeting=hello");
        Launch.tool(0, "jstat -gcutil " + target.pid, " *([\\d.]+ +){5}- +2 +[\\d.]+ +0 +[\\d.]+ .*");
        Launch.tool(0, "jstat -class " + target.pid, " *\\d{3} +[\\d.]+ +0 +0.0 +[\\d.]+");
        target.jcmd(1, "VM.flgs", ".*Unknown diagnostic command 'VM.flgs'. Did you mean 'VM.flags'\\?");

        VirtualMachine machine = VirtualMachine.attach(String.valueOf(target.pid));
        Expect.equal("hello", machine.getSystemProperties().get("greeting"));
        Expect.equal("AttachTest$Stuck", machine.getAgentProperties().get("sun.java.command"));
        machine.detach();
    }

    static void protocol(Attachee target) throws Exception {
        Expect.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(socketOf(target))));
        Expect.equal("101\nThe protocol's version is 1.\n", request(target, "2\0jcmd\0help\0\0\0"));
        Expect.equal("-1\nThe request is incomplete.\n", request(target, "1\0jcmd"));
        Expect.equal("-1\nThe request is over 65536 bytes.\n", command(target, "x".repeat(70_000)));
        Expect.equal("-1\nOperation dance not recognized!\n", request(target, "1\0dance\0\0\0\0"));
        Expect.equal("0\n-XX:MaxHeapSize=67108864\n", request(target, "1\0printflag\0MaxHeapSize\0\0\0"));
        Expect.equal("-1\nflag 'MaxHeapSize' cannot be changed while the VM runs\n", request(target, "1\0setflag\0MaxHeapSize\0" + "1g\0\0"));
        String[][] answers = {
            {"help GC.heap_dump", "Syntax : GC.heap_dump \\[options\\] <filename>"}, {"VM.version", "JDK 17.*"}, {"VM.uptime", "[\\d.]+ s"},
            {"VM.classloader_stats", "0x\\w+ +0x\\w+ +[1-9] +\\d+ +\\d+ +\\S+AppClassLoader"}, {"GC.finalizer_info", "No instances waiting .*"},
            {"GC.run\nGC.heap_info", "  eden space +total \\d+K, used 0K"}, {"Thread.print -e", "\"main\" .* allocated=\\d+K .*"},
            {"Compiler.codelist", "\\d+ [134] 0 java.lang.String.hashCode\\(\\)I \\[0x.*\\]"}, {"Compiler.queue", "Optimizer compile queue:"},
            {"Compiler.CodeHeap_Analytics", "p profiled cold +\\d+ +\\d+"}, {"ManagementAgent.status", "Agent: disabled"}};
        for (String[] answer : answers) Launch.expectLine(command(target, answer[0]), answer[1]);

        // A tool that does not read its long reply must not keep the VM from stopping its threads.
        try (SocketChannel stalled = SocketChannel.open(UnixDomainSocketAddress.of(socketOf(target)))) {
            stalled.write(ByteBuffer.wrap(("1\0jcmd\0" + "VM.dynlibs\n".repeat(200) + "\0\0\0").getBytes()));
            stalled.read(ByteBuffer.allocate(1));
            new ProcessBuilder("sh", "-c", "kill -QUIT " + target.pid).start().waitFor();
            while (!target.lines.readLine().equals("Found 1 deadlock.")) continue;
            long unread = Channels.newInputStream(stalled).readAllBytes().length;
            Expect.that(unread > 1_000_000, "the reply was cut short at " + unread);
        }

        // As a cleaner of /tmp would.
        Files.delete(socketOf(target));
        target.jcmd(0, "VM.uptime", "[\\d.]+ s");
    }

    public static void main(String[] args) throws Exception {
        Attachee first = new Attachee("-Xmx64m -Dgreeting=hello", Stuck.class);
        Path counters = Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"), String.valueOf(first.pid));
        try (first) {
            while (!Files.exists(counters)) Thread.sleep(10);
            tools(first);
            protocol(first);
        }
        Expect.that(!Files.exists(socketOf(first)) && !Files.exists(counters), "files were left in /tmp");

        Attachee killed = new Attachee("", Stuck.class);
        while (!Files.exists(counters.resolveSibling(String.valueOf(killed.pid)))) Thread.sleep(10);
        killed.process.destroyForcibly().waitFor();
        Expect.that(Launch.tool(0, "jps", "\\d+ Jps").lines().noneMatch(line -> line.startsWith(killed.pid + " ")), "jps lists a dead VM");

        try (Attachee full = new Attachee("-Xmx16m", Full.class)) {
            full.jcmd(0, "GC.class_histogram", " +1: +\\d+ +\\d+ +AttachTest\\$Full");
        }
        try (Attachee closed = new Attachee("-XX:+DisableAttachMechanism -XX:+StartAttachListener", Stuck.class)) {
            while (!Files.exists(counters.resolveSibling(String.valueOf(closed.pid)))) Thread.sleep(10);
            closed.jcmd(1, "VM.version", ".*The VM does not support the attach mechanism");
            Expect.that(!Files.exists(socketOf(closed)), "it listens");
        }
        try (Attachee managed = new Attachee("-Xrs -Dcom.sun.management.jmxremote -Djava.rmi.server.hostname=127.0.0.1", Stuck.class)) {
            String address = Launch.expectLine(command(managed, "ManagementAgent.status"), "URL +: (\\S+)").group(1);
            try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
                Expect.equal(managed.pid, connector.getMBeanServerConnection().getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid"));
            }
        }
    }
}
