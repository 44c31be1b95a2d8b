/* Makes a large report quickly, even under emulation: it executes itself ROUNDS times, each with a
 * new long argument that does not compress. Then it makes FILE.
 *
 *     /usr/bin/flood ROUNDS FILE
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NOISE_BYTES = 8000
};

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: /usr/bin/flood ROUNDS FILE");
    const long rounds = strtol(argv[1], NULL, 10);
    if (rounds <= 0)
        return creat(argv[2], 0644) < 0;

    char left[32], noise[NOISE_BYTES + 1] = "";
    snprintf(left, sizeof left, "%ld", rounds - 1);
    srandom(rounds);
    for (int i = 0; i < NOISE_BYTES; i++)
        noise[i] = (char)('0' + random() % ('~' - '0'));
    execl(argv[0], argv[0], left, argv[2], noise, NULL);
    err(1, "cannot run %s", argv[0]);
}
