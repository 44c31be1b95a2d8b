/* Joins the events of all CPUs and sources into one stream in time order, across two threads.
 *
 * The draining thread adds runs of events, each from one ring and so already in order, and then
 * says up to what time it has them all. The recording thread merges the runs with a heap. An event
 * that was stamped before that time but arrives later is merely late: whatever it caused was
 * stamped after it was sent, so cause still precedes effect. */
#pragma once

#include "target/stream/event.h"

typedef struct BcStream BcStream;

BcStream *bc_stream_new(void);
void bc_stream_free(BcStream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcStream, bc_stream_free)

/* For the draining thread. */

void bc_stream_start_run(BcStream *self, uint32_t cpu);

/* `body_bytes` covers the union's member and its tail, which the caller fills. */
BcEvent *bc_stream_add(BcStream *self, BcEventKind kind, int64_t time_ns, uint32_t tid,
                       size_t body_bytes);

void bc_stream_publish(BcStream *self, int64_t complete_until_ns);

/* Nothing more will come. Events after the last published time are dropped. */
void bc_stream_close(BcStream *self);

/* While it is full, leave the rings alone: they count what they lose, and memory stays flat. */
bool bc_stream_is_full(BcStream *self);

/* For the recording thread. */

/* Waits for the next publication. Returns false once the stream is closed and all is read. */
bool bc_stream_wait(BcStream *self, int64_t *complete_until_ns);

/* Returns NULL at the published time. The event lasts until the next call. */
const BcEvent *bc_stream_next(BcStream *self, uint32_t *cpu);
