import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicReference;

/** A VarHandle runs before any method handle exists. */
public class HandleOrderTest {
    public static void main(String[] args) throws Throwable {
        boolean swapped = new AtomicReference<>("old").compareAndSet("old", "new");
        Expect.equal(true, swapped);
        Expect.equal(3, MethodHandles.lookup().findVirtual(String.class, "length", MethodType.methodType(int.class)).invoke("abc"));
    }
}
