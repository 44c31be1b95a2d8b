/* The events of one drain, held by CPU until its end. The stream wants each CPU's together, and
 * meanwhile one can be withdrawn or amended in the light of later records. */
#pragma once

#include "target/sources/perf/records.h"
#include "target/stream/stream.h"

typedef struct BcPerfOutbox BcPerfOutbox;

typedef struct {
    /* Owned. A stack's BcPerfStack, the kernel's record of a mapping or of its code, an exec's
     * arguments, or the name of a waker that is not recorded. */
    void *payload;
    GBytes *python; /* owned: a stack's BcPythonTrace, or NULL */
    bool is_withdrawn;
    BcEvent event; /* without its tail */
} BcPerfLetter;

/* Finds a letter again. All zeros finds none. */
typedef struct {
    uint64_t drain;
    uint32_t cpu, index;
} BcPerfTicket;

BcPerfOutbox *bc_perf_outbox_new(unsigned n_cpus);
void bc_perf_outbox_free(BcPerfOutbox *self);

unsigned bc_perf_outbox_cpu_count(const BcPerfOutbox *self);

/* The caller fills in the rest, before it adds another. */
BcPerfLetter *bc_perf_outbox_add(BcPerfOutbox *self, unsigned cpu, BcEventKind kind,
                                 int64_t time_ns, uint32_t tid);

/* For the letter just added. */
BcPerfTicket bc_perf_outbox_ticket(const BcPerfOutbox *self, unsigned cpu);

/* Returns NULL once it has been sent. */
BcPerfLetter *bc_perf_outbox_find(BcPerfOutbox *self, BcPerfTicket ticket);

void bc_perf_outbox_send(BcPerfOutbox *self, BcStream *stream);
