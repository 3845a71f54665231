import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;

/** The run whose store becomes the boot snapshot. It does only what most programs do as they start. */
public class Training {
    /** The arguments are the JDK's list of commonly used classes, and a jar. */
    public static void main(String[] args) throws Exception {
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            if (line.startsWith("#") || line.startsWith("@")) continue;
            try {
                Class.forName(line.replace('/', '.'), false, null);
            } catch (ClassNotFoundException generated) {
                continue; // The list also names classes that the library makes as it runs.
            }
        }
        for (int round = 0; round < 100; round++) {
            try (JarFile jar = new JarFile(args[1])) {
                jar.getManifest();
            }
        }
    }
}
