/* The bpf back end: loads and attaches kernel-bpf/record.bpf.c, and drains it into the stream. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_bpf_source_new(const BcSourceOptions *options, GError **error);

/* Threads, switches and waits alone, with no perf event: so no samples and no mappings. */
BcSource *bc_bpf_source_new_for_switches(const BcSourceOptions *options, GError **error);
