// modes: mixed
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Loops give the interpreter's results at each instruction set, and those that should become vector code do. */
public class VectorTest {
    static final int LENGTH = 300;

    static class Data {
        static final double[] ODD = {0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p31, 2.5, -0.5, 1e-40, 1e30};
        byte[] b0, b1, b2;
        boolean[] z0;
        short[] s0, s1;
        char[] c0;
        int[] i0, i1, i2, few;
        long[] l0, l1;
        float[] f0, f1;
        double[] d0, d1;
        String latin1, utf16;
        int k, gap;
        long wide;
        double scale;

        Data(int length) {
            Random random = new Random(length);
            b0 = new byte[length];
            b1 = new byte[length];
            b2 = new byte[length];
            for (byte[] each : List.of(b0, b1, b2)) random.nextBytes(each);
            i0 = random.ints(length).toArray();
            i1 = random.ints(length).map(v -> v % 23 == 0 ? Integer.MIN_VALUE : v).toArray();
            i2 = random.ints(length).map(v -> v >> v).toArray();
            few = random.ints(70).toArray();
            l0 = random.longs(length).toArray();
            l1 = random.longs(length).map(v -> v >> v).toArray();
            d0 = random.doubles(length, -9, 9).map(v -> v > 3 ? ODD[random.nextInt(ODD.length)] : v).toArray();
            d1 = random.doubles(length, -9, 9).map(v -> v > 6 ? ODD[random.nextInt(ODD.length)] : v).toArray();
            z0 = new boolean[length];
            s0 = new short[length];
            s1 = new short[length];
            c0 = new char[length];
            f0 = new float[length];
            f1 = new float[length];
            for (int i = 0; i < length; i++) {
                s0[i] = (short) random.nextInt();
                s1[i] = (short) random.nextInt();
                c0[i] = (char) random.nextInt();
                f0[i] = (float) d0[i];
                f1[i] = (float) d1[i];
            }
            latin1 = new String(b1, StandardCharsets.ISO_8859_1).replace('b', 'a').replace('c', 'a');
            utf16 = new String(c0);
        }

        /** With `aliased`, arrays of one type are one array. */
        Data(Data model, Random random, boolean aliased) {
            b0 = model.b0.clone();
            b1 = aliased ? b0 : model.b1;
            b2 = model.b2;
            z0 = model.z0.clone();
            s0 = model.s0.clone();
            s1 = aliased ? s0 : model.s1;
            c0 = model.c0.clone();
            i0 = model.i0.clone();
            i1 = aliased ? i0 : model.i1.clone();
            i2 = aliased ? i0 : model.i2.clone();
            l0 = model.l0.clone();
            l1 = aliased ? l0 : model.l1;
            f0 = model.f0.clone();
            f1 = aliased ? f0 : model.f1;
            d0 = model.d0.clone();
            d1 = aliased ? d0 : model.d1;
            few = model.few;
            latin1 = model.latin1;
            utf16 = model.utf16;
            k = random.nextInt(4) == 0 ? random.nextInt() : (byte) random.nextInt();
            gap = random.nextInt(16);
            wide = random.nextLong();
            scale = random.nextDouble();
        }

        int digest() {
            return Arrays.deepHashCode(new Object[] {b0, z0, s0, c0, i0, i1, i2, l0, f0, d0});
        }
    }

    static class Vectors {
        static long addInts(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i1[i] + d.i2[i];
            return -1;
        }

        static long offsetInts(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i + 3] = d.i1[i] - d.i2[i + 1] * d.k;
            return -1;
        }

        static long variableOffset(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i + d.gap] = d.i1[i + 4] ^ d.k;
            return -1;
        }

        static long inPlace(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i0[i + 1] + d.i0[i];
            return -1;
        }

        static long farDependence(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i + 9] = d.i0[i] + 1;
            return -1;
        }

        static long dependenceOfFive(Data d, int from, int to) {
            long sum = 0;
            for (int i = from; i < to; i++) sum += d.s0[i + 5] = (short) (d.s0[i] * 3);
            return sum;
        }

        static long dependenceDown(Data d, int from, int to) {
            for (int i = to; i > from; i--) d.s0[i] = (short) (d.s0[i + 5] + 1);
            return -1;
        }

        static long encodedLength(Data d, int from, int to) {
            int length = 0;
            for (int i = from; i < to; i++) {
                int c = d.utf16.charAt(i) & 0xFFFF;
                if (c >= 1 && c <= 0x7F) length += 1;
                else if (c == 0 || (c >= 0x80 && c <= 0x7FF)) length += 2;
                else length += 3;
            }
            return length;
        }

        static long twoStores(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = d.i1[i] + 1;
                d.i2[i + 1] = d.k;
                d.i1[i] = d.i0[i] + d.i2[i];
            }
            return -1;
        }

        static long index(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = i * 7 + d.k;
            return -1;
        }

        static long indexToBytes(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) (i * 3);
            return -1;
        }

        static long fillBytes(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) d.k;
            return -1;
        }

        static long fillChars(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.c0[i] = 'x';
            return -1;
        }

        static long fillLongs(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.l0[i] = d.wide;
            return -1;
        }

        static long fillDoubles(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.d0[i] = d.scale;
            return -1;
        }

        static long booleans(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.z0[i] = d.b1[i] > d.b2[i];
            return -1;
        }

        static long byteArithmetic(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) (d.b1[i] * d.b2[i] + (d.b1[i] << 3) - (d.b2[i] >> 2));
            return -1;
        }

        static long byteAverage(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) (((d.b1[i] & 255) + (d.b2[i] & 255) + 1) >>> 1);
            return -1;
        }

        static long byteUnsignedShift(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.b0[i] = (byte) ((d.b1[i] >>> 3) ^ ((d.b2[i] & 255) >> 5) ^ (d.b1[i] >>> 27));
            }
            return -1;
        }

        static long byteSaturate(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) Math.min(255, (d.b1[i] & 255) + (d.b2[i] & 255));
            return -1;
        }

        static long byteExtremes(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.b0[i] = (byte) (Math.max(d.b1[i], d.b2[i]) + Math.min(d.b1[i] & 255, d.b2[i] & 255) + Math.abs(d.b1[i]));
            }
            return -1;
        }

        static long upperCase(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                byte c = d.b1[i];
                d.b0[i] = c >= 'a' && c <= 'z' ? (byte) (c - 32) : c;
            }
            return -1;
        }

        static long shortProduct(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.s0[i] = (short) (d.s1[i] * d.s0[i] >> 15);
            return -1;
        }

        static long charArithmetic(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.c0[i] = (char) (d.c0[i] > 40000 ? d.c0[i] >> 3 : Math.max(d.s1[i], -d.c0[i]));
            }
            return -1;
        }

        static long inflate(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.c0[i] = (char) (d.b1[i] & 255);
            return -1;
        }

        static long compress(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.b0[i] = (byte) d.c0[i];
            return -1;
        }

        static long narrowInts(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.s0[i] = (short) (d.i1[i] >> 9);
                d.b0[i] = (byte) (d.i2[i] >>> 16);
                d.i0[i] = (byte) d.i1[i] + (char) d.i2[i];
            }
            return -1;
        }

        static long widenInts(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.l0[i] = (long) d.i1[i] * d.i2[i] + (d.i1[i] & 0xFFFFFFFFL) + d.s1[i];
            return -1;
        }

        static long narrowLongs(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = (int) (d.l1[i] >> 35) + (int) d.l0[i];
            return -1;
        }

        static long longArithmetic(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.l0[i] = d.l0[i] * d.l1[i] + (d.l1[i] >> 7) - Math.abs(d.l1[i]) + Math.min(d.l0[i], d.wide);
            }
            return -1;
        }

        static long rotate(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = Integer.rotateLeft(d.i1[i], 5) + Integer.reverseBytes(d.i2[i]);
            return -1;
        }

        static long shiftBy(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = (d.i1[i] << d.i2[i]) + (d.i1[i] >> d.k) + (d.i1[i] >>> d.i2[i]);
            }
            return -1;
        }

        static long shiftLongsBy(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.l0[i] = (d.l1[i] << d.i2[i]) + (d.l1[i] >> d.k) + (d.l1[i] >>> d.i1[i]);
            }
            return -1;
        }

        static long divideByConstant(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i1[i] / 7 + d.i2[i] % 8;
            return -1;
        }

        static long divide(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i1[i] / (d.i2[i] | 1) + d.i2[i] % (d.k | 1);
            return -1;
        }

        static long divideByZero(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i1[i] / d.b1[i];
            return -1;
        }

        static long floatArithmetic(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.f0[i] = (float) d.scale * d.f1[i] + d.f0[i] / -d.f1[i + 1] - Math.abs(d.f0[i]);
            }
            return -1;
        }

        static long doubleArithmetic(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.d0[i] = Math.sqrt(d.d1[i]) * d.scale - d.d0[i] / d.d1[i];
            return -1;
        }

        static long rounding(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.d0[i] = Math.floor(d.d1[i]) + 3 * Math.ceil(d.d0[i]) + 5 * Math.rint(d.d1[i]);
            }
            return -1;
        }

        static long floatExtremes(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.f0[i] = Math.min(d.f0[i], d.f1[i]);
                d.d0[i] = Math.max(d.d0[i], d.d1[i]);
            }
            return -1;
        }

        static long otherFloatExtremes(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.f0[i] = Math.max(d.f0[i], d.f1[i]);
                d.d0[i] = Math.min(d.d0[i], d.d1[i]);
            }
            return -1;
        }

        static long floatTests(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = (d.f0[i] < d.f1[i] ? 1 : 0) + (d.f0[i] >= d.f1[i] ? 2 : 0) + (d.f0[i] == d.f1[i] ? 4 : 0);
            }
            return -1;
        }

        static long doubleTests(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.l0[i] = (!(d.d0[i] > d.d1[i]) ? 1L : 0) + (!(d.d0[i] <= d.d1[i]) ? 2L : 0) + (d.d0[i] != 0 ? 4L : 0);
            }
            return -1;
        }

        static long toInts(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = (int) d.f1[i];
                d.i1[i] = (int) d.d1[i];
            }
            return -1;
        }

        static long fromIntegers(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.f0[i] = d.i1[i];
                d.d0[i] = (double) d.i2[i] + d.l1[i];
            }
            return -1;
        }

        static long betweenFloats(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.f0[i] = (float) d.d1[i];
                d.d0[i] = d.f1[i];
            }
            return -1;
        }

        static long clamp(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                int v = d.i1[i];
                d.i0[i] = v < -d.gap ? -d.gap : v > d.k ? d.k : v;
            }
            return -1;
        }

        static long unsignedTest(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.l1[i] > d.l0[i] && (d.i1[i] & 4) == 0 ? d.i1[i] : 9;
            return -1;
        }

        static long invariantTest(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.k > 0 ? d.i1[i] : -d.i1[i];
            return -1;
        }

        static long storeIf(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.i1[i] > 0) d.i0[i] = d.i2[i];
            return -1;
        }

        static long storeBytesIf(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.b0[i] < 0) d.b0[i] = '?';
            return -1;
        }

        static long storeShortsIf(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.i1[i] < d.i2[i] || d.s1[i] > 9000) d.s0[i] = d.s1[i];
            return -1;
        }

        static long storeDoublesIf(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.d0[i] < 0) d.d0[i] = 0;
            return -1;
        }

        static long storeEitherWay(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                if (d.i1[i] > d.k) d.i0[i] = d.i2[i];
                else if (d.i1[i] < 0) d.i0[i] = 1;
                else d.i0[i] = d.i0[i] * 3;
            }
            return -1;
        }

        static long storeEitherPlace(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.i1[i] > 0) d.i0[i] = 1; else d.i2[i] = 2;
            return -1;
        }

        static long loadIfInRange(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = i < d.few.length ? d.few[i] : -1;
            return -1;
        }

        static long invariantElement(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.d0[i] += d.d1[d.gap + 20] * d.d1[i];
            return -1;
        }

        static long manyInvariants(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = ((((((((d.i1[i] * 3 ^ 5) * 7 ^ 9) * 11 ^ 13) * 15 ^ 17) * 19 ^ 21) * 23 ^ 25) * 27 ^ 29) * d.k ^ d.gap) + to;
            }
            return -1;
        }

        static long sum(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += d.i1[i];
            return n;
        }

        static long sumBytes(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += d.b1[i];
            return n;
        }

        static long sumUnsignedBytes(Data d, int from, int to) {
            long w = d.wide;
            for (int i = from; i < to; i++) w += d.b1[i] & 255;
            return w;
        }

        static long sumChars(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n -= d.c0[i];
            return n;
        }

        static long sumWide(Data d, int from, int to) {
            long w = d.wide;
            for (int i = from; i < to; i++) w += d.i1[i];
            return w;
        }

        static long sumOfDifferences(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += Math.abs(d.b1[i] - d.b2[i]);
            return n;
        }

        static long sumBesideLongs(Data d, int from, int to) {
            int n = d.k;
            long w = d.wide;
            for (int i = from; i < to; i++) {
                n += d.b1[i] & 255;
                w ^= d.l1[i];
            }
            return n + w;
        }

        static long dot(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += d.i1[i] * d.i2[i];
            return n;
        }

        static long dotShorts(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += d.s0[i] * d.s1[i];
            return n;
        }

        static long count(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) if (d.b1[i] == d.k) n++;
            return n;
        }

        static long countRange(Data d, int from, int to) {
            long w = d.wide;
            for (int i = from; i < to; i++) if (d.c0[i] > 1000 && d.c0[i] < 50000) w++;
            return w;
        }

        static long sumIf(Data d, int from, int to) {
            int n = d.k;
            long w = d.wide;
            for (int i = from; i < to; i++) if (d.i1[i] > 0) n += d.i2[i]; else w -= d.i2[i];
            return n + w;
        }

        static long countBits(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += Long.bitCount(d.l1[i]) + Integer.bitCount(d.i1[i]);
            return n;
        }

        static long extremes(Data d, int from, int to) {
            int n = d.k;
            long w = d.wide;
            for (int i = from; i < to; i++) {
                n = Math.min(n, d.i1[i] >> 1);
                w = Math.max(w, d.l1[i] >> 1);
            }
            return n + w;
        }

        static long greatest(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) if (d.s1[i] > n) n = d.s1[i];
            return n;
        }

        static long floatMaximum(Data d, int from, int to) {
            double x = d.scale;
            for (int i = from; i < to; i++) x = Math.max(x, d.d1[i]);
            return Double.doubleToLongBits(x);
        }

        static long bitwise(Data d, int from, int to) {
            int n = d.k;
            long w = d.wide;
            for (int i = from; i < to; i++) {
                n &= d.i1[i] | ~(1 << 9);
                w |= d.l1[i] & d.l0[i];
            }
            return n + w;
        }

        static long hash(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n = 31 * n + (d.b1[i] & 255);
            return n;
        }

        static long hashByShift(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n = (n << 5) - n + d.c0[i];
            return n;
        }

        static long hashLongs(Data d, int from, int to) {
            long w = d.wide;
            for (int i = from; i < to; i++) w = w * 1000003 + d.l1[i];
            return w;
        }

        static long hashWhile(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) {
                if (d.b1[i] == d.k) break;
                n = 33 * n + d.b1[i];
            }
            return n;
        }

        static long sumOfIndices(Data d, int from, int to) {
            long w = d.wide;
            for (int i = from; i < to; i++) w += i * i;
            return w;
        }

        static long find(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.b1[i] == (byte) d.k) return i;
            return -1;
        }

        static long findDouble(Data d, int from, int to) {
            for (int i = from; i < to; i++) if (d.d1[i] != d.d1[i]) return i;
            return -1;
        }

        static long mismatch(Data d, int from, int to) {
            for (int i = from; i < to; i++) if ((d.s0[i] >> 15) + i > d.s1[i] + 32868) return i;
            return -1;
        }

        static long copyWhile(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                if (d.c0[i] < 900) return i;
                d.b0[i] = (byte) d.c0[i];
            }
            return -1;
        }

        static long charsOfString(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) if (d.latin1.charAt(i) == 'a') n++;
            return n;
        }

        static long charsOfWideString(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) n += d.utf16.charAt(i);
            return n;
        }

        static long down(Data d, int from, int to) {
            for (int i = to - 1; i >= from; i--) d.i0[i] = d.i1[i + d.gap] + i;
            return -1;
        }

        static long downBytes(Data d, int from, int to) {
            for (int i = to; i > from; i--) d.b0[i + 1] = (byte) (d.b0[i] + d.b1[i]);
            return -1;
        }

        static long findLast(Data d, int from, int to) {
            for (int i = to - 1; i >= from; i--) if (d.b1[i] == (byte) d.k) return i;
            return -1;
        }

        static long inclusive(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i <= to; i++) n ^= d.i1[i];
            return n;
        }

        static long untilEqual(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i != to; i++) n += d.i1[i];
            return n;
        }

        static long twoIndices(Data d, int from, int to) {
            for (int i = from, j = d.gap; i < to; i++, j++) d.l0[j] = d.l1[i] + j;
            return -1;
        }
    }

    /** Loops that would go wrong as vector code. */
    static class Scalars {
        static long nearDependence(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i + 1] = d.i0[i] + d.i1[i];
            return -1;
        }

        static long floatSum(Data d, int from, int to) {
            double x = d.scale;
            for (int i = from; i < to; i++) x += d.d1[i] * 0.1;
            return Double.doubleToLongBits(x);
        }

        static long prefixSum(Data d, int from, int to) {
            int n = d.k;
            for (int i = from; i < to; i++) d.i0[i] = n += d.i1[i];
            return n;
        }

        static long reverse(Data d, int from, int to) {
            for (int i = from; i < to; i++) d.i0[i] = d.i1[to - i];
            return -1;
        }

        static long storeThenLeave(Data d, int from, int to) {
            for (int i = from; i < to; i++) {
                d.i0[i] = d.k;
                if (d.i1[i] == d.k) return i;
            }
            return -1;
        }
    }

    static List<Method> methodsOf(Class<?> holder) {
        return Stream.of(holder.getDeclaredMethods()).sorted(Comparator.comparing(Method::getName)).toList();
    }

    static class Job {
        static long run(Method loop, Data data, int from, int to) throws ReflectiveOperationException {
            try {
                return (Long) loop.invoke(null, data, from, to) * 31 + data.digest();
            } catch (java.lang.reflect.InvocationTargetException thrown) {
                return thrown.getCause().toString().hashCode() * 31L + data.digest();
            }
        }

        public static void main(String[] args) throws ReflectiveOperationException {
            Data model = new Data(LENGTH);
            for (Class<?> holder : List.of(Vectors.class, Scalars.class)) {
                for (Method loop : methodsOf(holder)) {
                    Random random = new Random(1);
                    long digest = 0;
                    // Long trips first, for the profile; then all lengths, ending with some that are out of range.
                    for (int round = -20; round <= LENGTH + 20; round += round < 70 ? 1 : 7) {
                        int from = random.nextInt(9);
                        Data data = new Data(model, random, round % 3 == 0);
                        digest = digest * 31 + run(loop, data, from, from + (round < 0 ? 200 : round));
                    }
                    System.out.println(loop.getName() + " " + digest);
                }
            }
        }
    }

    /** More iterations than go between two polls, while another thread keeps moving the array. */
    static void testLongLoop() throws InterruptedException {
        Thread collector = new Thread(() -> {
            while (!Thread.interrupted()) System.gc();
        });
        collector.start();
        for (int round = 0; round < 30; round++) {
            int[] values = new int[(1 << 20) + round];
            for (int i = 0; i < values.length; i++) values[i] = i;
            long sum = 0;
            for (int value : values) sum += value;
            Expect.equal((long) values.length * (values.length - 1) / 2, sum);
        }
        collector.interrupt();
        collector.join();
    }

    static List<String> runJob(String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(flags));
        command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyOptimizer"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Job.class.getName()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes());
        Expect.that(process.waitFor() == 0, command + "\n" + output);
        return output.lines().toList();
    }

    static void expectResults(List<String> expected, String... flags) throws Exception {
        List<String> wrong = new ArrayList<>(expected);
        wrong.removeAll(runJob(flags));
        Expect.that(wrong.isEmpty(), List.of(flags) + " differs in " + wrong);
    }

    static void expectVectorCode() throws Exception {
        String trace;
        try (Stream<Path> files = Files.list(Path.of("."))) {
            trace = Files.readString(files.filter(file -> file.toString().contains("passes")).findFirst().get());
        }
        List<String> scalar = new ArrayList<>(methodsOf(Vectors.class).stream().map(Method::getName).toList());
        // The state of the poll that follows a VectorLoop names the method.
        for (int at = trace.indexOf("= vloop"); at >= 0; at = trace.indexOf("= vloop", at + 1)) {
            int name = trace.indexOf("$Vectors.", at) + "$Vectors.".length();
            scalar.remove(trace.substring(name, trace.indexOf('(', name)));
        }
        if (!Files.readString(Path.of("/proc/cpuinfo")).contains(" avx2 ")) {
            scalar.removeAll(List.of("shiftBy", "shiftLongsBy", "sumBesideLongs"));
        }
        Expect.equal(List.of(), scalar);
    }

    public static void main(String[] args) throws Exception {
        testLongLoop();
        List<String> expected = runJob("-Xint");
        Expect.equal(methodsOf(Vectors.class).size() + methodsOf(Scalars.class).size(), expected.size());
        String jit = "-Xjit:count=10,limit={VectorTest$Vectors.*},limit={VectorTest$Scalars.*},limit={java/lang/*},optLevel=";
        String now = "-XX:-BackgroundCompilation";
        for (int level = 0; level < 3; level++) expectResults(expected, now, jit + "hot", "-XX:UseAVX=" + level);
        expectResults(expected, now, jit + "warm");
        expectResults(expected, now, jit + "hot,tracePasses,log=passes");
        expectVectorCode();
    }
}
