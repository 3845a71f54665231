import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

/** This VM's DiagnosticCommand bean. */
final class Commands {
    private Commands() {}

    static String run(String operation, String... arguments) throws Exception {
        ObjectName bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        boolean takesNone = arguments.length == 0;
        try {
            return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, operation,
                    takesNone ? null : new Object[] {arguments}, takesNone ? null : new String[] {String[].class.getName()});
        } catch (RuntimeMBeanException failure) {
            throw failure.getTargetException();
        }
    }
}
