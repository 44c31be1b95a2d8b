/* For a run of tests/lab/run that may outlast the fixture's patience. It has its own timeout. */
#pragma once

#include "tests/integration/fixture/process.h"

/* Waits for the end, and fails the test unless the guest's command succeeded. */
static inline void bc_long_run_finish(BcProcess *run)
{
    while (bc_process_is_running(run))
        g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    bc_process_finish(run, 0);
}
