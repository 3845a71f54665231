import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Prints the nanoseconds that library methods take on a short and a long input: `java Intrinsics.java`. */
public class Intrinsics {
    interface Work {
        Object run(int round) throws Exception;
    }

    static Object sink;

    /** The best of many short runs. */
    static void time(String name, int size, Work work) throws Exception {
        int rounds = size < 100 ? 2000 : 20;
        double best = Double.MAX_VALUE;
        for (long end = System.nanoTime() + 120_000_000; System.nanoTime() < end; ) {
            long start = System.nanoTime();
            for (int round = 0; round < rounds; round++) sink = work.run(round);
            best = Math.min(best, (System.nanoTime() - start) / (double) rounds);
        }
        System.out.printf("%s/%d %.1f%n", name, size, best);
    }

    static void arraysAndStrings(int size) throws Exception {
        byte[] bytes = "x".repeat(size).getBytes();
        byte[] other = bytes.clone();
        String[] references = new String[size];
        String text = new String(bytes);
        String same = new String(other);
        char[] chars = text.toCharArray();
        time("arraycopy", size, round -> {
            System.arraycopy(bytes, round & 1, other, 0, bytes.length - 1);
            return null;
        });
        time("clone", size, round -> references.clone());
        time("copyOf", size, round -> Arrays.copyOf(references, references.length + 1));
        time("mismatch", size, round -> Arrays.mismatch(bytes, other) < 0);
        time("hashCode", size, round -> Arrays.hashCode(bytes) == 0);
        time("equals", size, round -> text.equals(same));
        time("compareTo", size, round -> text.compareTo(same) == 0);
        time("indexOfChar", size, round -> text.indexOf('y') < 0);
        time("indexOfString", size, round -> text.indexOf("yz") < 0);
        time("toCharArray", size, round -> text.toCharArray());
        time("fromChars", size, round -> new String(chars));
        time("fromUtf8", size, round -> new String(bytes, StandardCharsets.UTF_8));
    }

    static void codes(int size) throws Exception {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        byte[] output = new byte[size + 16];
        SecretKeySpec key = new SecretKeySpec(new byte[16], "AES");
        for (String mode : new String[] {"CBC", "CTR"}) {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(new byte[16]));
            time(mode, size, round -> cipher.update(bytes, 0, size, output) == 0);
        }
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        time("GCM", size, round -> {
            gcm.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, bytes, round & 1, 12));
            return gcm.doFinal(bytes, 0, size, output) == 0;
        });
        for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            time(name, size, round -> digest.digest(bytes));
        }
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            time(checksum.getClass().getSimpleName(), size, round -> {
                checksum.update(bytes, 0, size);
                return null;
            });
        }
        byte[] encoded = Base64.getEncoder().encode(bytes);
        time("toBase64", size, round -> Base64.getEncoder().encode(bytes));
        time("fromBase64", size, round -> Base64.getDecoder().decode(encoded));
    }

    public static void main(String[] args) throws Exception {
        for (int size : new int[] {16, 8192}) {
            arraysAndStrings(size);
            codes(size);
        }
        time("sin", 1, round -> Math.sin(round * 0.01) > 0);
        time("log", 1, round -> Math.log(round + 0.5) > 0);
        time("exp", 1, round -> Math.exp(round * 0.01) > 0);
        time("pow", 1, round -> Math.pow(round, 0.37) > 0);
    }
}
