import com.sun.tools.attach.VirtualMachine;
import java.io.FileOutputStream;
import java.lang.instrument.Instrumentation;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** A Java agent that only hands over its Instrumentation. Attaching needs -Djdk.attach.allowAttachSelf. */
public final class SelfAgent {
    static volatile Instrumentation instrumentation;
    static volatile String options;

    public static void premain(String given, Instrumentation tool) {
        options = given;
        instrumentation = tool;
    }

    public static void agentmain(String given, Instrumentation tool) {
        premain(given, tool);
    }

    /** Its class is found on the class path. */
    static String writeJar() throws Exception {
        Manifest manifest = new Manifest();
        for (String line : new String[] {"Manifest-Version:1.0", "Premain-Class:SelfAgent", "Agent-Class:SelfAgent",
                "Can-Redefine-Classes:true", "Can-Retransform-Classes:true", "Can-Set-Native-Method-Prefix:true"}) {
            manifest.getMainAttributes().putValue(line.split(":")[0], line.split(":")[1]);
        }
        new JarOutputStream(new FileOutputStream("agent.jar"), manifest).close();
        return "agent.jar";
    }

    static Instrumentation attach() throws Exception {
        VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
        self.loadAgent(writeJar());
        self.detach();
        return instrumentation;
    }
}
