// modes: mixed
import java.nio.file.Files;
import java.nio.file.Path;

/** The JDK's tools run on this VM. */
public class JdkToolsTest {
    public static void main(String[] args) throws Exception {
        String greeting = "System.out.println(6 * 7 + \" on \" + System.getProperty(\"java.vm.name\"));";
        String expected = "42 on " + System.getProperty("java.vm.name");
        Files.writeString(Path.of("Hello.java"), "class Hello { public static void main(String[] args) { " + greeting + " } }");
        Launch.tool(0, "javac -d classes Hello.java");
        Launch.tool(0, "jar --create --file hello.jar --main-class Hello -C classes .");
        Launch.tool(0, "java -jar hello.jar", expected);

        Files.writeString(Path.of("hello.jsh"), greeting + "\n/exit\n");
        Launch.tool(0, "jshell -J-Djava.util.prefs.userRoot=. --execution local hello.jsh", expected);
    }
}
