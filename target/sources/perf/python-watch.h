/* Reads the Python frames of the threads whose stacks have just been taken, and stops none of them.
 *
 * A ring cannot wake us at one process's samples alone. So while a Python process is known, a
 * thread of ours empties the rings each millisecond. Its readings join the records, and
 * python-match.h decides which stacks they hold for. */
#pragma once

#include "target/sources/perf/intake.h"
#include "target/stream/live-source.h"

typedef struct BcPerfPythonWatch BcPerfPythonWatch;

/* The thread holds `lock` while it uses the intake. `live` gives the clock. */
BcPerfPythonWatch *bc_perf_python_watch_new(const BcPerfScene *scene, const BcLiveSource *live,
                                            BcPerfIntake *intake, GMutex *lock);
void bc_perf_python_watch_free(BcPerfPythonWatch *self);

/* Call these two without the lock. The first is BcLiveSource.set_python. */
void bc_perf_python_watch_set(BcPerfPythonWatch *self, uint32_t pid,
                              const struct bc_python_process *python, int64_t time_ns);
void bc_perf_python_watch_stop(BcPerfPythonWatch *self);

/* Call these two with it. The first begins each drain, and reads what the thread has not yet. */
void bc_perf_python_watch_catch_up(BcPerfPythonWatch *self);
void bc_perf_python_watch_describe(const BcPerfPythonWatch *self, BcCatalog *catalog);
