import java.io.File;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Buffers, files, compression, hashing, and TLS on the loopback interface. The argument is a key store. */
public class Io {
    static final char[] PASSWORD = "password".toCharArray();

    static long fillAndSum(ByteBuffer buffer) {
        for (buffer.clear(); buffer.hasRemaining(); ) buffer.putInt(buffer.position());
        long sum = 0;
        for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getLong();
        return sum;
    }

    static void buffers(int size) throws Throwable {
        ByteBuffer heap = ByteBuffer.allocate(size), direct = ByteBuffer.allocateDirect(size);
        Library.time("heap-buffer/" + size, () -> fillAndSum(heap));
        Library.time("direct-buffer/" + size, () -> fillAndSum(direct));
        Library.time("buffer-copy/" + size, () -> heap.clear().put(direct.clear()).position());
        Library.time("allocateDirect/" + size, () -> ByteBuffer.allocateDirect(size).capacity());
        try (var file = FileChannel.open(Path.of("data"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            Library.time("file/" + size, () -> file.write(direct.clear(), 0) + file.read(heap.clear(), 0));
        }
    }

    static void codecs(int size) throws Throwable {
        byte[] data = Arrays.copyOf(String.join(" ", Library.words(size / 4)).getBytes(StandardCharsets.UTF_8), size), packed = new byte[2 * size];
        Deflater deflater = new Deflater(1);
        Inflater inflater = new Inflater();
        Library.time("zip/" + size, () -> {
            deflater.reset();
            deflater.setInput(data);
            deflater.finish();
            inflater.reset();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            return inflater.inflate(data);
        });
        Library.time("CRC32C/" + size, () -> { var sum = new CRC32C(); sum.update(data); return sum.getValue(); });
        for (String name : new String[] {"MD5", "SHA-256", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            Library.time(name + "/" + size, () -> digest.digest(data)[0]);
        }
    }

    /** Answers each message, a length and so many kilobytes, with a byte. */
    static void serve(java.net.ServerSocket server) {
        byte[] kilobyte = new byte[1024];
        while (true) {
            try (Socket client = server.accept()) {
                client.setTcpNoDelay(true);
                var in = client.getInputStream();
                for (int length; (length = in.read()) >= 0; client.getOutputStream().write(length)) {
                    for (int i = 0; i < length; i++) in.readNBytes(kilobyte, 0, kilobyte.length);
                }
            } catch (java.io.IOException closed) {
                if (server.isClosed()) return;
            }
        }
    }

    static int exchange(Socket socket, byte[] message) throws Exception {
        socket.setTcpNoDelay(true);
        message[0] = (byte) (message.length / 1024);
        socket.getOutputStream().write(message);
        return socket.getInputStream().read();
    }

    static void tls(File keyStore) throws Throwable {
        KeyStore keys = KeyStore.getInstance(keyStore, PASSWORD);
        var own = KeyManagerFactory.getInstance("SunX509");
        own.init(keys, PASSWORD);
        var trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(keys);
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        try (var server = context.getServerSocketFactory().createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            new Thread(() -> serve(server)).start();
            Library.time("TLS-handshake", () -> {
                try (var socket = (SSLSocket) context.getSocketFactory().createSocket(server.getInetAddress(), server.getLocalPort())) {
                    return exchange(socket, new byte[1]);
                }
            });
            try (Socket socket = context.getSocketFactory().createSocket(server.getInetAddress(), server.getLocalPort())) {
                for (byte[] message : new byte[][] {new byte[1], new byte[250 * 1024 + 1]}) {
                    Library.time("TLS/" + message.length, () -> exchange(socket, message));
                }
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int size : new int[] {64, 262_144}) buffers(size);
        for (int size : new int[] {64, 262_144}) codecs(size);
        tls(new File(args[0]));
    }
}
