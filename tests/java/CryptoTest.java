// stress flags: -XX:HearthStressInterval=512
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Random;
import java.util.function.Supplier;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Ciphers, digests, checksums and Base64 against published answers and against their definitions. */
public class CryptoTest {
    static final HexFormat HEX = HexFormat.of();
    static final Random RANDOM = new Random(1);
    static final int[] LENGTHS = {0, 1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 64, 127, 128, 129, 255, 272, 513, 1000, 2049};

    static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static Cipher cipher(String mode, int direction, SecretKeySpec key, byte[] iv) throws Exception {
        Cipher cipher = Cipher.getInstance(key.getAlgorithm() + "/" + mode + "/NoPadding");
        cipher.init(direction, key, switch (mode) {
            case "ECB" -> null;
            case "GCM" -> new GCMParameterSpec(128, iv);
            default -> new IvParameterSpec(iv);
        });
        return cipher;
    }

    /** FIPS 197, appendix C. */
    static void aesBlocks() throws Exception {
        byte[] key = HEX.parseHex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
        byte[] plain = HEX.parseHex("00112233445566778899aabbccddeeff");
        String[] answers = {
            "69c4e0d86a7b0430d8cdb78070b4c55a", "dda97ca4864cdfe06eaf70a0ec0d7191", "8ea2b7ca516745bfeafc49904b496089"
        };
        for (int i = 0; i < answers.length; i++) {
            expectMode("ECB", new SecretKeySpec(key, 0, 16 + 8 * i, "AES"), null, plain, HEX.parseHex(answers[i]));
        }
    }

    /** Encrypts in two parts, and decrypts in place. */
    static void expectMode(String mode, SecretKeySpec key, byte[] iv, byte[] plain, byte[] secret) throws Exception {
        Cipher encryption = cipher(mode, Cipher.ENCRYPT_MODE, key, iv);
        byte[] buffer = new byte[secret.length];
        int split = RANDOM.nextInt(plain.length + 1);
        int written = encryption.update(plain, 0, split, buffer);
        encryption.doFinal(plain, split, plain.length - split, buffer, written);
        Expect.equal(secret, buffer);
        cipher(mode, Cipher.DECRYPT_MODE, key, iv).doFinal(buffer, 0, buffer.length, buffer);
        Expect.equal(plain, Arrays.copyOf(buffer, plain.length));
    }

    static byte[] counted(Cipher block, byte[] first, byte[] plain) throws Exception {
        byte[] counter = first.clone();
        byte[] secret = plain.clone();
        for (int start = 0; start < plain.length; start += counter.length) {
            byte[] pad = block.doFinal(counter);
            for (int i = start; i < Math.min(start + pad.length, plain.length); i++) secret[i] ^= pad[i - start];
            for (int i = counter.length - 1; i >= 0 && ++counter[i] == 0; ) i--;
        }
        return secret;
    }

    static void modes(SecretKeySpec key, int size) throws Exception {
        Cipher block = cipher("ECB", Cipher.ENCRYPT_MODE, key, null);
        for (int length : LENGTHS) {
            byte[] iv = random(size);
            Arrays.fill(iv, length % size, size - 1, (byte) -1); // So that the counter carries far.
            iv[size - 1] = -3;
            byte[] message = random(length);
            expectMode("CTR", key, iv, message, counted(block, iv, message));

            byte[] plain = random(length / size * size);
            ByteBuffer separate = ByteBuffer.allocate(plain.length);
            ByteBuffer chained = ByteBuffer.allocate(plain.length);
            byte[] last = iv.clone();
            for (int start = 0; start < plain.length; start += size) {
                separate.put(block.doFinal(plain, start, size));
                for (int i = 0; i < size; i++) last[i] ^= plain[start + i];
                chained.put(last = block.doFinal(last));
            }
            expectMode("ECB", key, null, plain, separate.array());
            expectMode("CBC", key, iv, plain, chained.array());
        }
    }

    /** SP 800-38D, algorithms 1 and 2. */
    static byte[] ghash(byte[] subkey, ByteBuffer blocks) {
        long[] hash = new long[2];
        while (blocks.hasRemaining()) {
            long[] x = {hash[0] ^ blocks.getLong(), hash[1] ^ blocks.getLong()};
            long high = ByteBuffer.wrap(subkey).getLong(0);
            long low = ByteBuffer.wrap(subkey).getLong(8);
            hash = new long[2];
            for (int bit = 0; bit < 128; bit++) {
                if (x[bit / 64] << bit < 0) {
                    hash[0] ^= high;
                    hash[1] ^= low;
                }
                long carry = -(low & 1);
                low = low >>> 1 | high << 63;
                high = high >>> 1 ^ carry & 0xE1L << 56;
            }
        }
        return ByteBuffer.allocate(16).putLong(hash[0]).putLong(hash[1]).array();
    }

    static void galoisCounter() throws Exception {
        for (int length : LENGTHS) {
            SecretKeySpec key = new SecretKeySpec(random(32), "AES");
            Cipher block = cipher("ECB", Cipher.ENCRYPT_MODE, key, null);
            byte[] iv = random(12);
            byte[] plain = random(length);
            ByteBuffer counter = ByteBuffer.allocate(16).put(iv);
            byte[] secret = counted(block, counter.putInt(12, 2).array(), plain);
            ByteBuffer hashed = ByteBuffer.allocate((length + 31) & -16).put(0, secret);
            hashed.putLong(hashed.limit() - 8, 8L * length);
            byte[] tag = counted(block, counter.putInt(12, 1).array(), ghash(block.doFinal(new byte[16]), hashed));
            expectMode("GCM", key, iv, plain, ByteBuffer.allocate(length + 16).put(secret).put(tag).array());
        }
    }

    /** The first bytes of the digests of the standards' example, and of a long message at an odd offset. */
    static void digest(String algorithm, String ofAbc, String ofLongMessage) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        Expect.equal(ofAbc, HEX.formatHex(digest.digest("abc".getBytes()), 0, 16));
        byte[] message = new byte[5003];
        for (int i = 0; i < message.length; i++) message[i] = (byte) (i * i >> 3);
        digest.update(message, 3, 5000);
        Expect.equal(ofLongMessage, HEX.formatHex(digest.digest(), 0, 16));
    }

    static int crc(int polynomial, byte[] bytes) {
        int crc = -1;
        for (byte each : bytes) {
            crc ^= each & 255;
            for (int bit = 0; bit < 8; bit++) crc = crc >>> 1 ^ -(crc & 1) & polynomial;
        }
        return ~crc;
    }

    static int adler(byte[] bytes) {
        int first = 1;
        int second = 0;
        for (byte each : bytes) {
            first = (first + (each & 255)) % 65521;
            second = (second + first) % 65521;
        }
        return second << 16 | first;
    }

    static void expectChecksum(int expected, Supplier<Checksum> kind, byte[] bytes) {
        Checksum checksum = kind.get();
        checksum.update(bytes);
        Expect.equal(expected, (int) checksum.getValue());
        if (bytes.length == 0) return;
        checksum.reset();
        checksum.update(bytes[0]);
        checksum.update(ByteBuffer.allocateDirect(bytes.length).put(bytes).position(1));
        Expect.equal(expected, (int) checksum.getValue());
    }

    static void checksums(byte[] bytes) {
        expectChecksum(crc(0xEDB88320, bytes), CRC32::new, bytes);
        expectChecksum(crc(0x82F63B78, bytes), CRC32C::new, bytes);
        expectChecksum(adler(bytes), Adler32::new, bytes);
    }

    static void base64(byte[] bytes) {
        String digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        StringBuilder text = new StringBuilder();
        for (int bit = 0; bit < 8 * bytes.length; bit += 6) {
            int pair = (bytes[bit / 8] & 255) << 8 | (bit / 8 + 1 < bytes.length ? bytes[bit / 8 + 1] & 255 : 0);
            text.append(digits.charAt(pair >> 10 - bit % 8 & 63));
        }
        String plain = text + "=".repeat(-text.length() & 3);
        String forUrl = plain.replace('+', '-').replace('/', '_');
        Expect.equal(plain, Base64.getEncoder().encodeToString(bytes));
        Expect.equal(forUrl, Base64.getUrlEncoder().encodeToString(bytes));
        Expect.equal(bytes, Base64.getDecoder().decode(plain));
        Expect.equal(bytes, Base64.getUrlDecoder().decode(forUrl));
        Expect.equal(bytes, Base64.getMimeDecoder().decode(Base64.getMimeEncoder().encode(bytes)));
    }

    static void badBase64() {
        for (int code = 0; code < 256; code++) {
            byte[] text = "Qmxv".repeat(12).getBytes();
            text[code % 40] = (byte) code;
            if (code < 128 && Character.isLetterOrDigit(code) || code == '+' || code == '/') continue;
            Expect.thrown(IllegalArgumentException.class, () -> Base64.getDecoder().decode(text));
        }
    }

    public static void main(String[] args) throws Exception {
        aesBlocks();
        for (int length = 16; length <= 32; length += 8) modes(new SecretKeySpec(random(length), "AES"), 16);
        modes(new SecretKeySpec(random(8), "DES"), 8);
        galoisCounter();
        digest("MD5", "900150983cd24fb0d6963f7d28e17f72", "621d48bcef8d2f48fa7ec5356bb89d18");
        digest("SHA-1", "a9993e364706816aba3e25717850c26c", "66b19abae09e1468a615eeaa48e0f2d1");
        digest("SHA-224", "23097d223405d8228642a477bda255b3", "5dbace6a1425ed4810117cf6df70b005");
        digest("SHA-256", "ba7816bf8f01cfea414140de5dae2223", "c368e87810ffafb814c27a9658d46d28");
        digest("SHA-384", "cb00753f45a35e8bb5a03d699ac65007", "0141e6168f693f66d54c7f0b7ce42ad4");
        digest("SHA-512", "ddaf35a193617abacc417349ae204131", "fbb5c7c6111e78ad5aa9a4be8a11b006");
        for (int length : LENGTHS) {
            checksums(random(length));
            base64(random(length));
        }
        byte[] greatest = new byte[40_000];
        Arrays.fill(greatest, (byte) -1);
        checksums(greatest);
        badBase64();
    }
}
