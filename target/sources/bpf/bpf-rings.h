/* The BPF programs' rings, one for each CPU, and the counts of what did not fit in them. */
#pragma once

#include "target/sources/bpf/bpf-records.h"

struct record_bpf;
typedef struct BcBpfRings BcBpfRings;

/* Call it before the skeleton is loaded, and bc_bpf_rings_connect() after. */
BcBpfRings *bc_bpf_rings_new(struct record_bpf *skeleton, GError **error);
void bc_bpf_rings_free(BcBpfRings *self);

/* `epoll_fd` becomes ready when a ring is filling. */
bool bc_bpf_rings_connect(BcBpfRings *self, int epoll_fd, GError **error);

BcDrained bc_bpf_rings_drain(BcBpfRings *self, BcStream *stream);

/* Sums over the CPUs. Any thread may call them. */
uint64_t bc_bpf_rings_untracked_threads(const BcBpfRings *self);
uint64_t bc_bpf_rings_skipped_copies(const BcBpfRings *self);
