/* Spends 60, 30 and 10% of two seconds of CPU time in three functions. */
#include "tests/workloads/burn.h"

static void spend_sixty(void)
{
    burn_ms(120);
}

static void spend_thirty(void)
{
    burn_ms(60);
}

static void spend_ten(void)
{
    burn_ms(20);
}

int main(void)
{
    /* In rounds, so that a disturbance of the machine falls on all three alike. */
    for (int round = 0; round < 10; round++) {
        spend_sixty();
        spend_thirty();
        spend_ten();
    }
    return 0;
}
