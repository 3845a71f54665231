import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Strings, regular expressions, streams and big numbers. */
public class Library {
    interface Operation {
        long run() throws Exception;
    }

    /** For operations that take long enough for one more call not to count. */
    static void time(String name, Operation operation) throws Throwable {
        Bench.time(name, count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) sum += operation.run();
            return sum;
        });
    }

    static List<String> words(int count) {
        return new Random(1).ints(count, 0, 1 << 25).mapToObj(number -> Integer.toString(number, 36)).toList();
    }

    static void strings(int size) throws Throwable {
        List<String> words = words(size);
        String text = String.join(" ", words), wide = text + "\u03a9";
        Pattern pattern = Pattern.compile("\\b([a-f]\\w*?)(\\d+|z)\\b");
        time("concatenate/" + size, () -> { long sum = 0; for (String word : words) sum += ((String) (Bench.sink = word + ":" + sum)).length(); return sum; });
        time("StringBuilder/" + size, () -> { var all = new StringBuilder(); for (String word : words) all.append(word).append(' ').append(all.length()); return all.toString().length(); });
        time("split/" + size, () -> text.split(" ").length);
        time("replace-upper/" + size, () -> text.replace("a", "bb").toUpperCase().hashCode());
        time("utf8/" + size, () -> new String(wide.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length());
        time("intern/" + size, () -> { long sum = 0; for (String word : words) sum += new String(word).intern().length(); return sum; });
        time("regex/" + size, () -> pattern.matcher(text).results().count());
    }

    static void streams(int size) throws Throwable {
        List<String> words = words(size);
        time("stream-ints/" + size, () -> IntStream.range(0, size).filter(x -> x % 3 != 0).mapToLong(x -> (long) x * x).sum());
        time("stream-group/" + size, () -> words.stream().collect(Collectors.groupingBy(word -> word.charAt(0), Collectors.counting())).size());
        time("stream-sort/" + size, () -> words.stream().map(word -> word.substring(1)).sorted().distinct().toList().size());
    }

    static void numbers(int bits) throws Throwable {
        Random random = new Random(1);
        BigInteger left = new BigInteger(bits, random), right = new BigInteger(bits, random).setBit(0), product = left.multiply(right);
        time("BigInteger.multiply/" + bits, () -> left.multiply(right).bitLength());
        time("BigInteger.divide/" + bits, () -> product.divide(right).bitLength());
        time("BigInteger.modPow/" + bits, () -> left.modPow(left, right).bitLength());
        time("BigInteger.toString/" + bits, () -> product.toString().length());
    }

    public static void main(String[] args) throws Throwable {
        for (int size : new int[] {8, 20_000}) strings(size);
        time("format", () -> String.format("%s %5d %.2f", "a", 42, 1.5).length());
        time("Double.toString", () -> (long) Double.parseDouble(Double.toString(12345.678901)));
        for (int size : new int[] {8, 20_000}) streams(size);
        for (int bits : new int[] {256, 4096}) numbers(bits);
        BigDecimal price = new BigDecimal("1234.56"), rate = new BigDecimal("1.0725");
        time("BigDecimal", () -> price.multiply(rate).divide(price.add(rate), MathContext.DECIMAL64).scale());
    }
}
