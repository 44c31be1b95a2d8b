/* Copies its input to its output, at only 1 kB/s while a file exists. Usage: slow-link FILE */
#include <unistd.h>

enum {
    TRICKLE_BYTES = 10,
    TRICKLE_US = 10000,
};

int main(int argc, char **argv)
{
    char block[65536];
    for (ssize_t bytes; argc == 2 && (bytes = read(STDIN_FILENO, block, sizeof block)) > 0;) {
        for (const char *next = block; bytes;) {
            const int is_slow = bytes > TRICKLE_BYTES && access(argv[1], F_OK) == 0;
            if (is_slow)
                usleep(TRICKLE_US);
            const ssize_t written = write(STDOUT_FILENO, next, is_slow ? TRICKLE_BYTES : bytes);
            if (written < 0)
                return 1;
            next += written;
            bytes -= written;
        }
    }
    return argc != 2;
}
