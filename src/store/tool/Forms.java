import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.access.SharedSecrets;

/** Has the library generate the method-handle forms of the usual shapes, which it would otherwise spin in each run. */
public class Forms {
    static final int MOST_MIXED_ARGUMENTS = 2, MOST_REFERENCES = 6;
    static final String PACKAGE = "java.lang.invoke.", LISTED = "@lambda-form-invoker ";

    /** Lists of arguments, in the library's letters for basic types. */
    static List<String> shapes() {
        List<String> shapes = new ArrayList<>(List.of(""));
        for (int at = 0; shapes.get(at).length() < MOST_MIXED_ARGUMENTS; at++) {
            for (String type : List.of("L", "I", "J")) shapes.add(shapes.get(at) + type);
        }
        for (int count = MOST_MIXED_ARGUMENTS + 1; count <= MOST_REFERENCES; count++) shapes.add("L".repeat(count));
        return shapes;
    }

    /** The arguments are the JDK's list of commonly used classes and forms, and the directory to write to. */
    public static void main(String[] args) throws Exception {
        List<String> wanted = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            if (line.startsWith(LISTED)) wanted.add(line.substring(LISTED.length()));
        }
        String direct = "[LF_RESOLVE] " + PACKAGE + "DirectMethodHandle$Holder ";
        String invokers = "[LF_RESOLVE] " + PACKAGE + "Invokers$Holder ";
        for (String shape : shapes()) {
            wanted.add(direct + "newInvokeSpecial L" + shape + "_L");
            if (!shape.isEmpty()) wanted.add("[SPECIES_RESOLVE] " + PACKAGE + "BoundMethodHandle$Species_L" + shape);
            for (String result : List.of("_L", "_I", "_J", "_V")) {
                wanted.add(direct + "invokeStatic L" + shape + result);
                for (String kind : List.of("invokeVirtual", "invokeSpecial", "invokeInterface")) {
                    wanted.add(direct + kind + " LL" + shape + result);
                }
                wanted.add(invokers + "invokeExact_MT L" + shape + "L" + result);
                wanted.add(invokers + "linkToCallSite " + shape + "L" + result);
            }
        }
        var classes = SharedSecrets.getJavaLangInvokeAccess().generateHolderClasses(wanted.stream());
        for (var each : classes.entrySet()) {
            Files.write(Path.of(args[1]).resolve(Path.of(each.getKey() + ".class").getFileName()), each.getValue());
        }
    }
}
