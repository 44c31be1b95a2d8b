/* The header and records of a jitdump file, in our own byte order. The specification is Linux's
 * tools/perf/Documentation/jitdump-specification.txt. */
#pragma once

#include "target/jit/listing.h"

#define BC_JITDUMP_HEADER_BYTES 40
#define BC_JITDUMP_HEAD_BYTES 16

/* This much of a record is enough for bc_jitdump_parse_record(). */
#define BC_JITDUMP_PREFIX_BYTES (64 + BC_MAX_LABEL_BYTES)

typedef struct {
    uint32_t bytes;
    bool counts_cycles;  /* its times are not nanoseconds */
    uint32_t line_shift; /* how far the addresses of its lines lie past the code that they mean */
} BcJitdumpHeader;

typedef enum {
    BC_JITDUMP_OTHER, /* or malformed inside */
    BC_JITDUMP_LOAD,
    BC_JITDUMP_MOVE,
    BC_JITDUMP_LINES, /* for the load that follows */
} BcJitdumpKind;

typedef struct {
    BcJitdumpKind kind;
    uint32_t bytes; /* which can be more than was given */
    int64_t time_ns;
    BcListing code;     /* only a load has a label, and lines have only a start */
    uint64_t old_start; /* of a move */
} BcJitdumpRecord;

/* Both return false where the file cannot be followed any further. */
bool bc_jitdump_parse_header(const void *data, size_t bytes, BcJitdumpHeader *header);
bool bc_jitdump_parse_record(const void *data, size_t bytes, BcJitdumpRecord *record);

/* `data` is a whole record of lines, and `*file` will point into it. Returns 0 for no line. */
uint32_t bc_jitdump_line_at(const void *data, size_t bytes, uint64_t address, const char **file);
