/* Appends fields in Protocol Buffers' wire format to a GString.
 *
 * The libraries build a whole message in memory. Ours are mostly repeated fields, which may be
 * written out piece by piece and in any order. */
#pragma once

#include <glib.h>
#include <stdint.h>

void bc_proto_number(GString *out, uint32_t field, uint64_t value);
void bc_proto_text(GString *out, uint32_t field, const char *text);

/* One element of a packed field, which is begun and ended as a message is. */
void bc_proto_element(GString *out, uint64_t value);

/* A nested message. Give what the first returns to the second. */
size_t bc_proto_begin(GString *out, uint32_t field);
void bc_proto_end(GString *out, size_t start);
