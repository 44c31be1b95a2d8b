/* The bpf back end: loads and attaches kernel-bpf/record.bpf.c, and drains it into the stream. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_bpf_source_new(const BcSourceOptions *options, GError **error);
