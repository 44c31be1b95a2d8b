/* Turns samples and state changes, given in time order, into a report's windows and epochs.
 *
 * The writer has a clock. Move it with bc_writer_advance(); every other call happens at that time.
 * Use it from one thread. */
#pragma once

#include "common/format/catalog.h"

typedef struct BcWriter BcWriter;

/* One thread's states and samples. */
typedef struct BcTrack BcTrack;

/* A window or an epoch closes at whichever of its limits comes first. 0 takes the default. */
typedef struct {
    int64_t window_ns;
    size_t window_rows;
    int64_t epoch_ns;
    size_t epoch_stack_nodes;
} BcWriterLimits;

/* `sink` must outlive the writer. `limits` may be NULL. */
BcWriter *bc_writer_new(BcSink *sink, const BcWriterLimits *limits);
void bc_writer_free(BcWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcWriter, bc_writer_free)

BcCatalog *bc_writer_catalog(BcWriter *self);

/* The clock never goes back. Only this call closes windows, so make it even when nothing happens.
 */
void bc_writer_advance(BcWriter *self, int64_t time_ns);

/* Writes the catalog's new rows now, not with the window. */
void bc_writer_flush_catalog(BcWriter *self);

/* A track starts as absent. `thread` comes from bc_catalog_put_thread(). */
BcTrack *bc_writer_add_track(BcWriter *self, uint32_t thread);

/* Makes the thread absent and gives up `track`. */
void bc_writer_end_track(BcWriter *self, BcTrack *track);

void bc_writer_add_sample(BcWriter *self, BcTrack *track, uint32_t cpu, uint32_t stack);

/* A blocked state starts a new wait. Any other state that the thread already has changes nothing,
 * unless it is running on another CPU. */
void bc_writer_set_state(BcWriter *self, BcTrack *track, BcState state, uint32_t cpu);

/* The runnable thread turns out to have been running, since its last change or the window's start.
 */
void bc_writer_correct_to_running(BcWriter *self, BcTrack *track, uint32_t cpu);

/* These describe the thread's latest wait, whether or not it has ended. */
void bc_writer_set_wait_stack(BcWriter *self, BcTrack *track, uint32_t stack);
void bc_writer_set_waker(BcWriter *self, BcTrack *track, const BcWakerRow *waker);

/* Closes the last window at the clock's time. Only the catalog may be used afterwards. */
void bc_writer_finish(BcWriter *self);

/* Totals of the closed windows. */
uint64_t bc_writer_samples(const BcWriter *self);
uint64_t bc_writer_switches(const BcWriter *self);
