// modes: mixed int
// flags: -XX:-CompactStrings --add-opens=java.base/java.lang=ALL-UNNAMED
import java.lang.reflect.Field;

/** With -XX:-CompactStrings every string has two bytes a character, whoever makes it. */
public class WideStringsTest {
    record Point(int x) {}

    public static void main(String[] args) throws Exception {
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        for (int round = 0; round < 20_000; round++) {
            String[] made = {"literal", String.class.getName(), "n" + round, new Point(round).toString(),
                System.getProperty("java.home"), Object.class.getModule().getName(), "\u00e9".repeat(3)};
            for (String each : made) {
                Expect.equal(2 * each.length(), ((byte[]) value.get(each)).length);
                Expect.equal(each, new String(each.toCharArray()));
            }
            Expect.that(new StringBuilder("lit").append("eral").toString().intern() == "literal", "interned once");
        }
    }
}
