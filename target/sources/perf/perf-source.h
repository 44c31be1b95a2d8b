/* The perf back end: perf events alone, with all that the permissions allow, from Linux 4.9. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_perf_source_new(const BcSourceOptions *options, GError **error);
