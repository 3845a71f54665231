import java.io.*;
import java.lang.reflect.Method;
import java.util.HexFormat;

/** Class files too old for type checking: the JDK's verifier reads them, and objects move inside their subroutines. */
public class SubroutineTest extends ClassLoader {
    /** Defines {@code static Object run(Object value, Runnable action)}. Pool entry 10 is Runnable.run. */
    static Method define(int major, String hexCode) throws Exception {
        byte[] code = HexFormat.of().parseHex(hexCode.replace(" ", ""));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(major);
        out.writeShort(13);
        String descriptor = "(Ljava/lang/Object;Ljava/lang/Runnable;)Ljava/lang/Object;";
        for (String text :
                new String[] {"Old", "java/lang/Object", "java/lang/Runnable", "run", "()V", descriptor, "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        out.write(HexFormat.of().parseHex("070003"
                + "0c00040005"
                + "0b00080009"
                + "070001"
                + "070002"));
        for (int word : new int[] {1, 11, 12, 0, 0, 1, 9, 4, 6, 1, 7}) out.writeShort(word);
        out.writeInt(12 + code.length);
        out.writeShort(2);
        out.writeShort(64);
        out.writeInt(code.length);
        out.write(code);
        out.write(new byte[6]);
        return new SubroutineTest()
                .defineClass("Old", bytes.toByteArray(), 0, bytes.size())
                .getMethod("run", Object.class, Runnable.class);
    }

    /** Each level calls the next twice, so the innermost is reached in 2^depth ways. */
    static String nested(int depth) {
        String code = "a80008 a80005 2a b0"; // jsr 8, jsr 8, aload_0, areturn
        for (int level = 1; level < depth; level++) {
            code += "3a%02x a80008 a80005 a9%02x".formatted(level + 1, level + 1); // astore, jsr, jsr, ret
        }
        return code + "3a3f 2b b9000a0100 a93f";
    }

    public static void main(String[] args) throws Exception {
        // Local 2 is an int for the first call of the subroutine, and the only copy of the value for the second.
        String code = "11 7f7f 3d a8000c" // sipush, istore_2, jsr 16
                + "2a 4d 01 4b a80005 2c b0" // aload_0, astore_2, aconst_null, astore_0, jsr 16, aload_2, areturn
                + "4e 2b b9000a0100 a903"; // 16: astore_3, aload_1, invokeinterface, ret 3
        Runnable collect = System::gc;
        for (int major : new int[] {45, 49, 50}) {
            Object value = new Object();
            Expect.that(define(major, code).invoke(null, value, collect) == value, "the value survives");
            Expect.thrown(VerifyError.class, () -> define(major, "03 b0"));
        }
        Expect.thrown(VerifyError.class, () -> define(51, code));

        int[] calls = {0};
        Runnable count = () -> {
            if (++calls[0] % 100 == 0) System.gc();
        };
        Expect.equal("kept", define(49, nested(10)).invoke(null, "kept", count));
        Expect.equal(1024, calls[0]);
        String refusal = Expect.thrown(LinkageError.class, () -> define(49, nested(40))).getMessage();
        Expect.that(refusal.endsWith("more than 1024 chains of jsr"), refusal);
    }
}
