/** Counts primes with a sieve, often enough for the JIT to compile it. */
public class Primes {
    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (!composite[n]) {
                count++;
                strikeMultiples(composite, n);
            }
        }
        return count;
    }

    static void strikeMultiples(boolean[] composite, int prime) {
        for (long multiple = (long) prime * prime; multiple < composite.length; multiple += prime) {
            composite[(int) multiple] = true;
        }
    }

    public static void main(String[] args) {
        System.out.println("Running on " + System.getProperty("java.vm.name"));
        for (int limit = 10; limit <= 10_000_000; limit *= 10) {
            System.out.println(countPrimes(limit) + " primes below " + limit);
        }
    }
}
