/* Records that have been taken from the rings, given back in time order across all of them.
 *
 * The rings are read one after another, so a record is given only once every ring has been read
 * after its time. That way a fork on one CPU precedes what its child does on another. */
#pragma once

#include "target/sources/perf/records.h"

typedef struct BcPerfBacklog BcPerfBacklog;

/* The function may steal the record's payload. */
typedef void (*BcPerfBacklogFunc)(BcPerfRecord *record, unsigned ring, void *data);

BcPerfBacklog *bc_perf_backlog_new(unsigned n_rings);
void bc_perf_backlog_free(BcPerfBacklog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPerfBacklog, bc_perf_backlog_free)

/* Takes over the payload. The kernel reports lost records after the fact, and from a ring that is
 * nearly full over and over. Those that wait together become one BC_PERF_RECORD_LOSS, placed after
 * the last record before them, and one BC_PERF_RECORD_LOSS_OVER. */
void bc_perf_backlog_add(BcPerfBacklog *self, unsigned ring, const BcPerfRecord *record);

/* Gives and removes the records up to that time. */
void bc_perf_backlog_take(BcPerfBacklog *self, int64_t until_ns, BcPerfBacklogFunc func,
                          void *data);

/* Shows every record, in no order, and leaves it there. */
void bc_perf_backlog_each(BcPerfBacklog *self, BcPerfBacklogFunc func, void *data);
