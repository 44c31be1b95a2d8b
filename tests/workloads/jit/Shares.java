// Spends 60, 30 and 10% of the milliseconds on its command line in three methods, by its thread's
// CPU clock.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Shares {
    static final ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    static volatile int sum;

    static void sixty() { for (int i = 0; i < 20000; i++) sum = (sum + i) % 7919; }
    static void thirty() { for (int i = 0; i < 20000; i++) sum = (sum + i) % 7907; }
    static void ten() { for (int i = 0; i < 20000; i++) sum = (sum + i) % 7901; }

    static long nowMs() { return clock.getCurrentThreadCpuTime() / 1000000; }

    public static void main(String[] args) {
        long ms = Long.parseLong(args[0]);
        for (long end = nowMs() + ms * 6 / 10; nowMs() < end;) sixty();
        for (long end = nowMs() + ms * 3 / 10; nowMs() < end;) thirty();
        for (long end = nowMs() + ms / 10; nowMs() < end;) ten();
    }
}
