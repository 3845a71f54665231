import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.zip.CRC32C;

/** The library methods that the VM replaces, against plain loops and identities. */
public class IntrinsicsTest {
    static final Random RANDOM = new Random(1);

    static char[] randomText(int length, String alphabet) {
        char[] text = new char[length];
        for (int i = 0; i < length; i++) text[i] = alphabet.charAt(RANDOM.nextInt(alphabet.length()));
        return text;
    }

    static int indexOf(char[] text, char[] needle, int from) {
        for (int at = from; at + needle.length <= text.length; at++) {
            int i = 0;
            while (i < needle.length && text[at + i] == needle[i]) i++;
            if (i == needle.length) return at;
        }
        return -1;
    }

    static int compare(char[] one, char[] other) {
        for (int i = 0; i < one.length && i < other.length; i++) {
            if (one[i] != other[i]) return one[i] - other[i];
        }
        return one.length - other.length;
    }

    static void strings() {
        String[] alphabets = {"ab", "aaab\u00e9", "aaab\u6162", "a"};
        for (int round = 0; round < 2000; round++) {
            char[] text = randomText(round % 71, alphabets[round % 4]);
            char[] needle = randomText(1 + round % 3, alphabets[round / 4 % 4]);
            String string = new String(text);
            int from = RANDOM.nextInt(text.length + 1);
            Expect.equal(text, string.toCharArray());
            Expect.equal(indexOf(text, needle, 0), string.indexOf(new String(needle)));
            Expect.equal(indexOf(text, needle, from), string.indexOf(new String(needle), from));
            Expect.equal(indexOf(text, new char[] {needle[0]}, from), string.indexOf(needle[0], from));
            String other = string.substring(0, from).concat(new String(needle));
            int order = compare(text, other.toCharArray());
            Expect.equal(order, string.compareTo(other));
            Expect.equal(order == 0, string.equals(other));
            Expect.equal(order == 0, Arrays.equals(text, other.toCharArray()));
            Expect.equal(order, Arrays.compare(text, other.toCharArray()));
            Expect.equal(string, new String(string.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
            Expect.equal(string.replace('\u6162', '?'),
                    new String(string.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.ISO_8859_1));
        }
    }

    static void bigIntegers() {
        BigInteger prime = BigInteger.TWO.pow(255).subtract(BigInteger.valueOf(19)), base = new BigInteger(255, RANDOM).setBit(254);
        Expect.equal(BigInteger.ONE, base.modPow(prime.subtract(BigInteger.ONE), prime));
        Expect.equal(base.shiftLeft(255).subtract(base.multiply(BigInteger.valueOf(19))), base.multiply(prime));
        for (int bits = 33; bits < 2200; bits += 61) {
            BigInteger x = new BigInteger(bits, RANDOM).setBit(0);
            BigInteger y = new BigInteger(bits / 2 + 40, RANDOM).setBit(0);
            Expect.equal(new BigInteger[] {x, BigInteger.ZERO}, x.multiply(y).divideAndRemainder(y));
            Expect.equal(x, x.pow(2).divide(x));
            Expect.equal(x.pow(5).mod(y), x.modPow(BigInteger.valueOf(5), y));
        }
    }

    static void checksums() {
        byte[] bytes = new byte[5000];
        RANDOM.nextBytes(bytes);
        CRC32C atOnce = new CRC32C(), byBytes = new CRC32C();
        atOnce.update(bytes);
        for (byte each : bytes) byBytes.update(each);
        Expect.equal(byBytes.getValue(), atOnce.getValue());
        byte[] digits = "123456789".getBytes(StandardCharsets.US_ASCII);
        for (ByteBuffer buffer : List.of(ByteBuffer.wrap(digits), ByteBuffer.allocateDirect(9).put(digits).flip())) {
            CRC32C crc = new CRC32C();
            crc.update(buffer);
            Expect.equal(0xe3069283L, crc.getValue());
        }
    }

    static void copies() {
        int[] numbers = {1, 2, 3, 4};
        System.arraycopy(numbers, 0, numbers, 1, 3);
        Expect.equal(new int[] {1, 1, 2, 3}, numbers.clone());
        Expect.thrown(ArrayIndexOutOfBoundsException.class,
                "arraycopy: last source index 2147483648 out of bounds for int[4]",
                () -> System.arraycopy(numbers, 1, numbers, 0, Integer.MAX_VALUE));
        Expect.thrown(ArrayIndexOutOfBoundsException.class,
                "arraycopy: destination index -1 out of bounds for object array[0]",
                () -> System.arraycopy(new String[1], 0, new Object[0], -1, 0));
        Expect.thrown(ArrayStoreException.class, "arraycopy: type mismatch: can not copy int[] into object array[]",
                () -> System.arraycopy(numbers, 0, new Object[0], 0, 0));
        Expect.thrown(ArrayStoreException.class, "arraycopy: source type java.lang.String is not an array",
                () -> System.arraycopy("", 0, "", 0, 0));
        String[] strings = new String[3];
        Expect.thrown(ArrayStoreException.class,
                "arraycopy: element type mismatch: can not cast one of the elements of java.lang.Object[] to the type of the"
                        + " destination array, java.lang.String",
                () -> System.arraycopy(new Object[] {"kept", 1, "lost"}, 0, strings, 0, 3));
        Expect.equal(new String[] {"kept", null, null}, strings);
        Expect.thrown(CloneNotSupportedException.class, "IntrinsicsTest", () -> new IntrinsicsTest().clone());
    }

    public static void main(String[] args) {
        strings();
        bigIntegers();
        checksums();
        copies();
    }
}
