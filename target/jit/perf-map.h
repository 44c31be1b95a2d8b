/* The lines of a perf map: START SIZE LABEL, with both numbers in hex. */
#pragma once

#include "target/jit/listing.h"

/* `line` is without its newline. Returns false for one that lists no code. */
bool bc_perf_map_parse_line(const char *line, size_t bytes, BcListing *listing);
