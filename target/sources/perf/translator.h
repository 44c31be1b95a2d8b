/* Turns perf's records, in time order, into the recorder's events. It needs no privileges, so tests
 * can feed it; all that it asks of the system is names and command lines from /proc. */
#pragma once

#include "target/sources/perf/scene.h"

typedef struct BcPerfTranslator BcPerfTranslator;

/* Both must outlive it. */
BcPerfTranslator *bc_perf_translator_new(const BcSourceOptions *options, const BcPerfPlan *plan,
                                         unsigned n_cpus);
void bc_perf_translator_free(BcPerfTranslator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPerfTranslator, bc_perf_translator_free)

/* The events gather in its outbox. */
BcPerfScene *bc_perf_translator_scene(BcPerfTranslator *self);

/* It may steal the payload. A BC_PERF_RECORD_PYTHON is of no CPU. */
void bc_perf_translator_add(BcPerfTranslator *self, unsigned cpu, BcPerfRecord *record);

/* The CPU has come online, and what it did until now was not seen. */
void bc_perf_translator_add_gap(BcPerfTranslator *self, unsigned cpu, int64_t time_ns);

/* Whether the records so far show that the thread has stayed off every CPU since that time. */
bool bc_perf_translator_has_slept_since(BcPerfTranslator *self, uint32_t tid, int64_t time_ns);

/* Ends a drain, whose records are those up to `until_ns`. */
void bc_perf_translator_send(BcPerfTranslator *self, int64_t until_ns, BcStream *stream);
