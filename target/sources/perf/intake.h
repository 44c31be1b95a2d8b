/* Moves records from the rings to the backlog, and from there in order to the translator. */
#pragma once

#include "target/sources/perf/event-set.h"
#include "target/sources/perf/translator.h"

typedef struct BcPerfIntake BcPerfIntake;

/* All three must outlive it. */
BcPerfIntake *bc_perf_intake_new(BcPerfRingSet *rings, const BcPerfEventSet *events,
                                 BcPerfTranslator *translator);
void bc_perf_intake_free(BcPerfIntake *self);

/* It is shown each record as that is pulled. NULL for none. */
typedef void (*BcPerfObserver)(const BcPerfRecord *record, void *data);
void bc_perf_intake_set_observer(BcPerfIntake *self, BcPerfObserver observer, void *data);

/* Puts a BC_PERF_RECORD_PYTHON among the records, with a copy of the trace. */
void bc_perf_intake_add_reading(BcPerfIntake *self, BcPerfRecord record,
                                const BcPythonTrace *trace);

/* Empties the rings, and translates nothing. */
void bc_perf_intake_pull(BcPerfIntake *self);

/* The same before the recording starts, when old stacks are of no use and could fill memory. */
void bc_perf_intake_pull_early(BcPerfIntake *self, int64_t now_ns);

/* Pulls, and translates the records up to a time that has passed. Main thread only. */
void bc_perf_intake_translate(BcPerfIntake *self, int64_t until_ns);

/* Whether a record that was pulled and not yet translated says that the thread ran, or may have. */
bool bc_perf_intake_may_have_run(BcPerfIntake *self, uint32_t tid);

/* The stacks of waits and wakers that were not copied, in a storm or for lack of room. */
uint64_t bc_perf_intake_lost_stacks(const BcPerfIntake *self);
