/* The bpf back end: loads and attaches kernel-bpf/record.bpf.c, and drains it into the stream. */
#pragma once

#include "target/stream/live-source.h"
#include "target/stream/stream.h"

typedef struct BcBpfSource BcBpfSource;

typedef struct {
    enum bc_scope sample_scope;
    enum bc_scope switch_scope;
    enum bc_backtrace backtrace;
    uint32_t sample_hz;
    uint32_t launch_pid; /* joins the tree at its exec; or 0 */
    bool has_roots;      /* bc_bpf_source_add_root() will be called */
} BcBpfOptions;

/* Does all that can be refused, and records nothing yet. Call it from the main thread. */
BcBpfSource *bc_bpf_source_new(const BcBpfOptions *options, GError **error);
void bc_bpf_source_free(BcBpfSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcBpfSource, bc_bpf_source_free)

bool bc_bpf_source_start(BcBpfSource *self, GError **error);
void bc_bpf_source_stop(BcBpfSource *self);

/* Adds a process that is already running to the tree. */
void bc_bpf_source_add_root(BcBpfSource *self, uint32_t pid);

/* The clock of the events. */
int64_t bc_bpf_source_now_ns(const BcBpfSource *self);

/* Becomes readable when a drain should not wait for its time. */
int bc_bpf_source_fd(const BcBpfSource *self);

/* Adds all that has happened so far, and returns how long the next drain can wait. */
int64_t bc_bpf_source_drain(BcBpfSource *self, BcStream *stream);

BcLiveSource bc_bpf_source_as_live(BcBpfSource *self);
