/* Compresses and writes chunks on a thread of its own, and ends the file with an index.
 *
 * It never seeks, so a pipe and a file get the same bytes. Its queue is bounded: behind a slow disk
 * bc_sink_put() waits, and the event source counts what it then has no room for. */
#pragma once

#include "common/format/spool.h"

typedef struct BcSink BcSink;

/* `fd` stays the caller's. */
BcSink *bc_sink_new(int fd);

/* For a flight recorder. It keeps no index. `spool` must outlive the sink. */
BcSink *bc_sink_new_spooling(BcSpool *spool);

/* How much of the end is wanted; 0 for all. */
int64_t bc_sink_keep_ns(const BcSink *self);

/* Takes `payload`. */
void bc_sink_put(BcSink *self, BcChunkType type, uint32_t epoch, BcSpan span, GByteArray *payload);

/* These two may be called from any thread. After a failed write, all else is dropped. */
uint64_t bc_sink_written_bytes(BcSink *self);
bool bc_sink_has_failed(BcSink *self);

/* Waits until what is queued is written, and reports the first failed write. */
bool bc_sink_flush(BcSink *self, GError **error);

/* Writes what is queued, the index and the end mark, and reports the first failed write. */
bool bc_sink_finish(BcSink *self, GError **error);

/* Without bc_sink_finish(), this writes what is queued and leaves a cut report. */
void bc_sink_free(BcSink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcSink, bc_sink_free)
