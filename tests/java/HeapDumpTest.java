// modes: mixed hot
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;

/** Reads heap dumps back: each reference leads to an object, each object is reachable, and values are right. */
public class HeapDumpTest {
    static class Base {
        short small = -2;
    }

    static class Sample extends Base {
        static int count = 77;
        long large = 0x0102030405060708L;
        int[] numbers = new int[400_000];  // More than the writer's buffer.
    }

    static class Hog {
        public static void main(String[] args) {
            for (List<Object> all = new ArrayList<>(); ; ) all.add(new Sample());
        }
    }

    static class Dump {
        record Field(String name, int type) {}
        record Type(long parent, List<Field> fields, Map<String, Long> statics) {}
        record Instance(long type, ByteBuffer values) {}

        final Map<Long, String> texts = new HashMap<>();
        final Map<String, Long> classIds = new HashMap<>();
        final Map<Long, Type> types = new HashMap<>();
        final Map<Long, Instance> instances = new HashMap<>();
        final Map<Long, ByteBuffer> arrays = new HashMap<>();
        final Map<Long, List<Long>> edges = new HashMap<>();
        final Set<Long> roots = new HashSet<>();
        final Set<Long> frameRoots = new HashSet<>();

        static int size(int type) { return "..8.12481248".charAt(type) - '0'; }

        static long value(ByteBuffer in, int type) {
            return switch (size(type)) { case 1 -> in.get(); case 2 -> in.getShort(); case 4 -> in.getInt(); default -> in.getLong(); };
        }

        static ByteBuffer take(ByteBuffer in, int size) { return in.position(in.position() + size).slice(in.position() - size, size); }

        Dump(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            Expect.equal("JAVA PROFILE 1.0.2\0\0\0\0\b", new String(bytes, 0, 23));
            take(in, 31);
            int tag = 0;
            while (in.hasRemaining()) {
                tag = in.get();
                in.getInt();
                ByteBuffer record = take(in, in.getInt());
                if (tag == 1) texts.put(record.getLong(), java.nio.charset.StandardCharsets.UTF_8.decode(record).toString());
                if (tag == 2) classIds.put(texts.get(record.getLong(16)), record.getLong(4));
                while (tag == 0x1c && record.hasRemaining()) item(record.get(), record.getLong(), record);
            }
            Expect.equal(0x2c, tag);
            instances.keySet().forEach(this::fields);
        }

        void item(int tag, long id, ByteBuffer in) {
            if (tag < 0x20) {
                roots.add(id);
                if (tag == 3) frameRoots.add(id);
                take(in, tag == 5 || tag == 7 ? 0 : 8);
                return;
            }
            List<Long> out = new ArrayList<>();
            Expect.equal(null, edges.put(id, out));
            in.getInt();
            if (tag == 0x20) {
                for (int i = 0; i < 6; i++) out.add(in.getLong());
                take(in, 6);
                Type type = new Type(out.get(0), new ArrayList<>(), new HashMap<>());
                for (int left = in.getChar(); left > 0; left--) {
                    Field field = new Field(texts.get(in.getLong()), in.get());
                    type.statics.put(field.name, value(in, field.type));
                    if (field.type == 2) out.add(type.statics.get(field.name));
                }
                for (int left = in.getChar(); left > 0; left--) type.fields.add(new Field(texts.get(in.getLong()), in.get()));
                types.put(id, type);
            } else if (tag == 0x21) {
                out.add(in.getLong());
                instances.put(id, new Instance(out.get(0), take(in, in.getInt())));
            } else if (tag == 0x22) {
                for (int left = in.getInt() + 1; left > 0; left--) out.add(in.getLong());
            } else {
                arrays.put(id, take(in, in.getInt() * size(in.get())));
            }
        }

        Map<String, Long> fields(long id) {
            Map<String, Long> values = new HashMap<>();
            ByteBuffer in = instances.get(id).values.rewind();
            for (Type type = types.get(instances.get(id).type); type != null; type = types.get(type.parent)) {
                for (Field field : type.fields) {
                    long value = value(in, field.type);
                    values.put(field.name, value);
                    if (field.type == 2) edges.get(id).add(value);
                }
            }
            Expect.that(!in.hasRemaining(), "an instance has more bytes than fields");
            return values;
        }

        Set<Long> unreachable() {
            Set<Long> left = new HashSet<>(edges.keySet());
            for (ArrayDeque<Long> work = new ArrayDeque<>(roots); !work.isEmpty(); ) {
                long id = work.pop();
                Expect.that(id == 0 || edges.containsKey(id), "a reference leads nowhere");
                if (left.remove(id)) work.addAll(edges.get(id));
            }
            return left;
        }

        List<Long> samples() {
            return instances.keySet().stream().filter(id -> instances.get(id).type == classIds.get("HeapDumpTest$Sample")).toList();
        }
    }

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Sample sample = new Sample();
        sample.numbers[399_999] = 0x0a0b0c0d;
        Path path = Path.of("own.hprof");
        bean.dumpHeap(path.toString(), true);
        Expect.thrown(IOException.class, "Unable to create own.hprof: File exists", () -> bean.dumpHeap("own.hprof", true));
        java.lang.ref.Reference.reachabilityFence(sample);
        Expect.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));

        Dump dump = new Dump(Files.readAllBytes(path));
        Expect.equal(Set.of(), dump.unreachable());
        Expect.equal(1, dump.samples().size());
        Expect.that(dump.frameRoots.containsAll(dump.samples()), "a local variable is no root");
        Map<String, Long> fields = dump.fields(dump.samples().get(0));
        Expect.equal(List.of(-2L, sample.large), List.of(fields.get("small"), fields.get("large")));
        Expect.equal(0x0a0b0c0d, dump.arrays.get(fields.get("numbers")).getInt(4 * 399_999));
        Expect.equal(77L, dump.types.get(dump.classIds.get("HeapDumpTest$Sample")).statics.get("count"));

        // Promotion leaves gaps of every kind between the objects, and those that have died since are still there.
        Object[] kept = new Object[80_000];
        for (int i = 0; i < 400_000; i++) kept[i % kept.length] = i % 5000 == 0 ? new byte[3000 + i % 70_000] : new Base();
        for (int i = 0; i < 8; i++) Commands.run("gcClassHistogram", "-all");
        java.lang.ref.Reference.reachabilityFence(kept);
        kept = null;
        bean.dumpHeap("all.hprof", false);
        Dump all = new Dump(Files.readAllBytes(Path.of("all.hprof")));
        long base = all.classIds.get("HeapDumpTest$Base");
        Expect.that(all.unreachable().stream().map(all.instances::get).filter(each -> each != null && each.type == base).count() >= 79_984, "old garbage is missing");

        Files.createDirectory(Path.of("dumps"));
        String output = Launch.java(3, "-Xmx16m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps -XX:HeapDumpGzipLevel=1 "
                + "-XX:OnOutOfMemoryError=ls<dumps/java_pid%p.hprof.gz -XX:+ExitOnOutOfMemoryError", Hog.class, "Heap dump file created .*", "own.hprof");
        try (InputStream in = new GZIPInputStream(Files.newInputStream(Path.of(Launch.expectLine(output, "Dumping heap to (\\S+) ...").group(1))))) {
            Expect.that(new Dump(in.readAllBytes()).samples().size() >= 5, "the dump lacks what filled the heap");
        }
    }
}
