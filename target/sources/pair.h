/* Samples by ptrace with switches from BPF, for where BPF loads and perf events are denied. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_pair_source_new(const BcSourceOptions *options, GError **error);
