// modes: mixed
import java.nio.file.Files;
import java.nio.file.Path;

/** The natives of the OpenJDK test library's WhiteBox class, through a class of that name that declares a few. */
public class WhiteBoxTest {
    static final String SOURCE = """
        package jdk.test.whitebox;
        import java.lang.management.*;
        import java.lang.reflect.Executable;
        public class WhiteBox {
            native long allocateCodeBlob(int size, int heap);
            native void freeCodeBlob(long address);
            native Object[] getCodeBlob(long address);
            native boolean enqueueMethodForCompilation0(Executable method, int level, int bci);
            native int getMethodCompilationLevel0(Executable method, boolean forLoops);
            native int deoptimizeFrames(boolean discards);
            native boolean isFrameDeoptimized(int depth);
            native boolean isIntrinsicAvailable0(Executable method, Executable context, int level);
            native int matchesInline(Executable method, String pattern);
            native void setBooleanVMFlag(String name, boolean value);
            native Boolean getBooleanVMFlag(String name);
            native boolean isLockedVMFlag(String name);
            native Long getMethodIntxOption(Executable method, String name);
            native void youngGC();

            boolean work(boolean deoptimizes) {
                deoptimizeFrames(deoptimizes);
                return isFrameDeoptimized(1);
            }

            public static void main(String[] args) throws Exception {
                WhiteBox box = new WhiteBox();
                Executable work = WhiteBox.class.getDeclaredMethod("work", boolean.class);
                MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals("CodeCache")).findAny().get();
                long blob = box.allocateCodeBlob(65536 - 8, 3);
                System.out.println("held " + pool.getUsage().getUsed() + " " + box.getCodeBlob(blob)[0] + " " + box.allocateCodeBlob(1, 3));
                System.out.println("full " + box.enqueueMethodForCompilation0(work, 1, -1));
                box.freeCodeBlob(blob);
                System.out.println("freed " + pool.getUsage().getUsed() + " " + box.getCodeBlob(blob) + " " + box.work(false));
                box.enqueueMethodForCompilation0(work, 4, -1);
                System.out.println("level " + box.getMethodCompilationLevel0(work, false));
                System.out.println("intrinsics " + box.isIntrinsicAvailable0(Math.class.getMethod("sqrt", double.class), null, 4) + " " + box.isIntrinsicAvailable0(work, null, 4));
                System.out.println("matches " + box.matchesInline(work, "+*::work") + box.matchesInline(work, "-*::work") + box.matchesInline(work, "+*::rest"));
                box.setBooleanVMFlag("PrintWarnings", false);
                System.out.println("flags " + box.getBooleanVMFlag("PrintWarnings") + " " + box.isLockedVMFlag("hashCode") + " " + box.getMethodIntxOption(work, "MaxNodeLimit"));
                box.youngGC();
                System.out.println("collections " + ManagementFactory.getGarbageCollectorMXBeans().get(0).getCollectionCount());
            }
        }
        """;

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("WhiteBox.java"), SOURCE);
        Launch.tool(0, "javac -d boot WhiteBox.java");
        String flags = "-XX:+UnlockDiagnosticVMOptions -Xbatch -Xcodecachetotal64k -XX:CompileOnly=*::work -XX:CompileCommand=MaxNodeLimit,*::work,9 ";
        Launch.tool(0, "java " + flags + "-Xbootclasspath/a:boot -XX:+WhiteBoxAPI jdk.test.whitebox.WhiteBox", "held 65536 WB::DummyBlob 0", "full false",
                "freed 0 null false", "level 4", "intrinsics true false", "matches 210", "flags false true 9", "collections 1");
        for (String lacking : new String[] {"-Xbootclasspath/a:boot", "-cp boot -XX:+WhiteBoxAPI"}) {
            Launch.tool(1, "java " + flags + lacking + " jdk.test.whitebox.WhiteBox", ".*UnsatisfiedLinkError.*allocateCodeBlob.*");
        }
    }
}
