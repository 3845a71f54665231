import java.lang.reflect.Field;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import sun.misc.Unsafe;

/** Unsafe on fields, arrays, raw memory and a mapped file that shrinks. */
public class UnsafeTest {
    static Object shared = "old";
    static int sink;
    byte small = -3;
    long large = 5;

    static void fields(Unsafe unsafe) throws Exception {
        UnsafeTest blank = (UnsafeTest) unsafe.allocateInstance(UnsafeTest.class);
        Expect.equal(0L, blank.large);
        Expect.thrown(InstantiationException.class, () -> unsafe.allocateInstance(Runnable.class));
        long large = unsafe.objectFieldOffset(UnsafeTest.class.getDeclaredField("large"));
        Expect.that(unsafe.compareAndSwapLong(blank, large, 0, -1) && !unsafe.compareAndSwapLong(blank, large, 0, 2),
                "swap");
        Expect.equal(-1L, blank.large);
        Expect.equal((byte) -3,
                unsafe.getByte(new UnsafeTest(), unsafe.objectFieldOffset(UnsafeTest.class.getDeclaredField("small"))));
        Field field = UnsafeTest.class.getDeclaredField("shared");
        Expect.thrown(IllegalArgumentException.class, () -> unsafe.objectFieldOffset(field));
        unsafe.putObjectVolatile(
                unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new StringBuilder("new").toString());
        System.gc();
        Expect.equal("new", shared);
    }

    static void rawMemory(Unsafe unsafe) {
        long address = unsafe.reallocateMemory(unsafe.allocateMemory(8), 64);
        unsafe.setMemory(address, 64, (byte) 2);
        unsafe.putShort(address + 1, (short) -1);
        Expect.equal(true, unsafe.getBoolean(null, address));
        int[] words = new int[2];
        unsafe.copyMemory(null, address, words, Unsafe.ARRAY_INT_BASE_OFFSET, 8);
        Expect.equal(new int[] {0x02ffff02, 0x02020202}, words);
        unsafe.freeMemory(address);

        ByteBuffer swapped = ByteBuffer.allocateDirect(64).order(ByteOrder.BIG_ENDIAN);
        swapped.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
        Expect.equal((byte) 8, swapped.get(31));
    }

    // The error may come at any later point, so the action waits for it.
    static void expectFault(Runnable access) {
        Expect.thrown(InternalError.class, () -> {
            access.run();
            for (int i = 0; i < 100; i++) Thread.sleep(1);
        });
    }

    static void truncatedFile() throws Exception {
        Path path = Files.createTempFile("mapped", null);
        try (FileChannel file = FileChannel.open(
                     path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            file.truncate(0);
            for (int attempt = 0; attempt < 2; attempt++) {
                expectFault(() -> sink = mapped.getInt(4096));
                expectFault(() -> mapped.putLong(4096, 1));
                expectFault(() -> mapped.get(0, new byte[8192]));
                expectFault(() -> mapped.get(0, new byte[40]));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        fields((Unsafe) instance.get(null));
        rawMemory((Unsafe) instance.get(null));
        truncatedFile();
    }
}
