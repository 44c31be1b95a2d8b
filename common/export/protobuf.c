#include "common/export/protobuf.h"

#include "common/format/varint.h"

enum {
    WIRE_VARINT = 0,
    WIRE_COUNTED = 2,
};

void bc_proto_element(GString *out, uint64_t value)
{
    uint8_t bytes[BC_VARINT_MAX_BYTES];
    const uint8_t *end = bc_varint_put(bytes, value);
    for (const uint8_t *byte = bytes; byte < end; byte++)
        g_string_append_c(out, (char)*byte);
}

void bc_proto_number(GString *out, uint32_t field, uint64_t value)
{
    bc_proto_element(out, field << 3 | WIRE_VARINT);
    bc_proto_element(out, value);
}

void bc_proto_text(GString *out, uint32_t field, const char *text)
{
    bc_proto_element(out, field << 3 | WIRE_COUNTED);
    bc_proto_element(out, strlen(text));
    g_string_append(out, text);
}

/* It leaves one byte for the length, which is mostly enough. */
size_t bc_proto_begin(GString *out, uint32_t field)
{
    bc_proto_element(out, field << 3 | WIRE_COUNTED);
    return g_string_append_c(out, 0)->len;
}

void bc_proto_end(GString *out, size_t start)
{
    uint8_t bytes[BC_VARINT_MAX_BYTES];
    const uint8_t *end = bc_varint_put(bytes, out->len - start);
    out->str[start - 1] = (char)bytes[0];
    g_string_insert_len(out, (gssize)start, (const char *)bytes + 1, end - bytes - 1);
}
