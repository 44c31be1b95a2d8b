/* The user back end: samples by ptrace, with no privilege. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_user_source_new(const BcSourceOptions *options, GError **error);

/* Samples and mappings alone, beside a source that reports the threads and their switches. */
BcSource *bc_user_source_new_for_samples(const BcSourceOptions *options, GError **error);
