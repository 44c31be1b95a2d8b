/* What the parts of the Perfetto export share: a trace is a series of packets. */
#pragma once

#include "common/export/export.h"
#include "common/export/protobuf.h"

/* clang-format off */
enum { BC_TRACE_PACKET = 1 };
enum { BC_PACKET_FTRACE = 1, BC_PACKET_PROCESS_TREE, BC_PACKET_TIME = 8, BC_PACKET_SEQUENCE = 10,
       BC_PACKET_TRACK_EVENT, BC_PACKET_INTERNED, BC_PACKET_SEQUENCE_FLAGS, BC_PACKET_TRACK = 60,
       BC_PACKET_SAMPLE = 66 };
/* clang-format on */

/* `bytes` must be empty. */
static inline size_t bc_packet_begin(GString *bytes)
{
    const size_t start = bc_proto_begin(bytes, BC_TRACE_PACKET);
    bc_proto_number(bytes, BC_PACKET_SEQUENCE, 1);
    return start;
}

/* Writes the packet, and empties `bytes`. */
static inline void bc_packet_end(GString *bytes, size_t start, FILE *out)
{
    bc_proto_end(bytes, start);
    fwrite(bytes->str, 1, bytes->len, out);
    g_string_truncate(bytes, 0);
}

/* Returns false only if cancelled. */
bool bc_perfetto_write_scheduling(const BcExport *export);
