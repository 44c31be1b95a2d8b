/* Built twice. With REGRESSED, parse() takes 600 ms of CPU time in place of 300, load() sleeps for
 * 300 ms in place of 100, and every function lies at another offset. draw() takes 400 ms in both.
 */
#include "tests/workloads/burn.h"

#ifdef REGRESSED
__asm__(".skip 4096");
#define PARSE_MS 60
#define LOAD_MS 30
#else
#define PARSE_MS 30
#define LOAD_MS 10
#endif

static void parse(void)
{
    burn_ms(PARSE_MS);
}

static void draw(void)
{
    burn_ms(40);
}

static void load(void)
{
    sleep_ms(LOAD_MS);
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        parse();
        draw();
        load();
    }
    return 0;
}
