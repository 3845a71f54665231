import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import jdk.jfr.Event;
import jdk.jfr.Recording;

/** Class loading and unloading, redefinition, attaching and recording. It is its own agent. */
public class Tools extends ClassLoader {
    public static class Small {}

    static class Tick extends Event {
        int number;
    }

    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static byte[] bytesOf(Class<?> cls) throws Exception {
        return getSystemResourceAsStream(cls.getName() + ".class").readAllBytes();
    }

    static long commit(int count) {
        for (int i = 0; i < count; i++) {
            Tick tick = new Tick();
            tick.number = i;
            tick.commit();
        }
        return count;
    }

    public static void main(String[] args) throws Throwable {
        for (Class<?> model : new Class<?>[] {Small.class, Library.class}) {
            byte[] bytes = bytesOf(model);
            String size = model == Small.class ? "/small" : "/large";
            Library.time("define-and-drop" + size, () -> {
                Tools loader = new Tools();
                return Class.forName(loader.defineClass(null, bytes, 0, bytes.length).getName(), true, loader).getModifiers();
            });
        }
        for (Class<?> model : new Class<?>[] {Small.class, Io.class}) {
            var definition = new ClassDefinition(model, bytesOf(model));
            Library.time("redefine/" + (model == Small.class ? "small" : "large"), () -> { instrumentation.redefineClasses(definition); return 1; });
        }
        Library.time("attach", () -> {
            VirtualMachine self = VirtualMachine.attach("" + ProcessHandle.current().pid());
            long length = self.getSystemProperties().getProperty("path.separator").length();
            self.detach();
            return length;
        });
        Library.time("thread-dump", () -> Math.min(1, ManagementFactory.getThreadMXBean().dumpAllThreads(true, false).length));
        for (boolean hasStack : new boolean[] {false, true}) {
            try (Recording recording = new Recording()) {
                recording.enable(Tick.class).with("stackTrace", "" + hasStack);
                recording.setMaxSize(50 << 20);
                recording.start();
                Bench.time(hasStack ? "JFR-event/stack" : "JFR-event/plain", Tools::commit);
            }
        }
    }
}
