/* Giving a code object its key, and telling the host what a new key means.
 *
 * A program that compiles in a loop gets each code object, and its strings, at the addresses of the
 * last. So a key is a hash of the text of its name and its file, and of its own fields. From 3.12
 * those have a serial number. Before, two can still differ in their lines alone, so for the
 * innermost frames the start of the line table is hashed too. */
#pragma once

#include "kernel-bpf/python-walker.h"

/* One read of this much gets most strings whole, with their headers. */
#define PYTHON_GLANCE_BYTES 192
#define PYTHON_SHORT_TEXT_WORDS 4
#define PYTHON_HASHED_TABLE_BYTES 128
#define PYTHON_FRAMES_WITH_HASHED_TABLES 3

/* In every version these have the first line, the sizes and some pointers, and soon settle. */
#define PYTHON_HASHED_FIELDS_START 16
#define PYTHON_HASHED_FIELDS_END 112

/* The bit fields of a str's state are the same in every version. */
#define PYTHON_STRING_WIDTH(state) ((state) >> 2 & 7)
#define PYTHON_STRING_IS_COMPACT (1 << 5)
#define PYTHON_STRING_IS_ASCII (1 << 6)
#define PYTHON_LONGEST_OBJECT (1 << 28)

PYTHON_INLINE __u64 python_mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 32;
}

PYTHON_INLINE __u64 python_text_word(const struct python_walker *w, __u32 offset)
{
    return w->text[offset / 8 % (2 * PYTHON_TEXT_WORDS)];
}

/* Reads the start of an object into `text`. Returns how much, or 0. */
PYTHON_INLINE __u64 python_glance(struct python_walker *w, __u64 object)
{
    if (python_read(w, w->text, PYTHON_GLANCE_BYTES, object))
        return PYTHON_GLANCE_BYTES;
    __u64 bytes = PYTHON_PAGE_BYTES - object % PYTHON_PAGE_BYTES;
    PYTHON_OPAQUE(bytes);
    return bytes < PYTHON_GLANCE_BYTES && python_read(w, w->text, bytes, object) ? bytes : 0;
}

/* Mixes part of `text` into the hash. */
PYTHON_INLINE void python_hash_text(struct python_walker *w, __u32 offset, __u32 bytes,
                                    __u32 most_words)
{
    const __u64 *words = &w->text[offset / 8 % PYTHON_TEXT_WORDS];
    const __u64 n_words = bytes / 8;
    const __u64 rest = python_text_word(w, offset + bytes) & ((1ULL << bytes % 8 * 8) - 1);
    __u64 hash = python_mix(python_mix(w->hash, bytes), rest);
    for (__u64 i = 0; i < most_words && i < n_words; i++)
        hash = python_mix(hash, words[i]);
    w->hash = hash;
}

PYTHON_STEP int bc_python_hash_long_text(python_handle handle, __u32 offset, __u32 bytes)
{
    struct python_walker *w = python_walker_of(handle);
    if (w)
        python_hash_text(w, offset, bytes, PYTHON_TEXT_WORDS);
    return w != 0;
}

/* Mixes in the start of the walker's span, which may lie within the glance at its object. */
PYTHON_INLINE int python_hash_span(python_handle handle, struct python_walker *w, __u64 bytes,
                                   __u64 object, __u64 glanced_bytes)
{
    __u64 offset = w->span.address - object;
    if (offset > glanced_bytes || offset + bytes > glanced_bytes || offset % 8) {
        offset = 0;
        PYTHON_OPAQUE(bytes);
        if (bytes > BC_PYTHON_TEXT_BYTES || !python_read(w, w->text, bytes, w->span.address))
            return 0;
    }
    if (bytes > PYTHON_SHORT_TEXT_WORDS * 8)
        return bc_python_hash_long_text(handle, offset, bytes);
    python_hash_text(w, offset, bytes, PYTHON_SHORT_TEXT_WORDS);
    return 1;
}

/* These two set the walker's span, and mix it into the hash. */

PYTHON_INLINE int python_hash_string(python_handle handle, struct python_walker *w, __u64 string)
{
    const struct bc_python_layout *layout = &w->python.layout;
    const __u64 glanced_bytes = python_glance(w, string);
    const __u64 length = python_text_word(w, layout->string_length);
    const __u64 state = python_text_word(w, layout->string_state);
    const __u64 width = PYTHON_STRING_WIDTH(state);
    if (glanced_bytes < layout->string_ascii_data || length > PYTHON_LONGEST_OBJECT ||
        (width != 1 && width != 2 && width != 4))
        return 0;

    struct bc_python_span *span = &w->span;
    *span = (struct bc_python_span){string + layout->string_compact_data, length * width, width, 0};
    if (!(state & PYTHON_STRING_IS_COMPACT)) {
        /* An instance of a subclass has a pointer where a plain str has its characters. */
        if (!python_read_word(w, &span->address, span->address))
            return 0;
    } else if (state & PYTHON_STRING_IS_ASCII) {
        span->address = string + layout->string_ascii_data;
    }
    if (span->bytes > BC_PYTHON_TEXT_BYTES) {
        span->address += span->bytes - BC_PYTHON_TEXT_BYTES;
        span->bytes = BC_PYTHON_TEXT_BYTES;
        span->is_cut = 1;
    }
    w->hash = python_mix(w->hash, width << 1 | span->is_cut);
    return python_hash_span(handle, w, span->bytes, string, glanced_bytes);
}

PYTHON_STEP int bc_python_hash_table(python_handle handle, __u64 table)
{
    struct python_walker *w = python_walker_of(handle);
    if (!w)
        return 0;
    const struct bc_python_layout *layout = &w->python.layout;
    const __u64 glanced_bytes = python_glance(w, table);
    const __u64 size = python_text_word(w, layout->bytes_size);
    if (glanced_bytes < layout->bytes_data || size > PYTHON_LONGEST_OBJECT)
        return 0;
    w->span =
        (struct bc_python_span){table + layout->bytes_data, size, 1, size > BC_PYTHON_TABLE_BYTES};
    if (w->span.is_cut)
        w->span.bytes = BC_PYTHON_TABLE_BYTES;
    w->hash = python_mix(w->hash, size);
    return python_hash_span(handle, w,
                            size < PYTHON_HASHED_TABLE_BYTES ? size : PYTHON_HASHED_TABLE_BYTES,
                            table, glanced_bytes);
}

/* Fills the code record's data from its spans, and hands it to the host. */
PYTHON_STEP int bc_python_make_code_known(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    struct bc_python_code_record *code = python_code_record_of(handle);
    if (!w || !code)
        return 0;
    __u64 name_bytes = code->name.bytes;
    __u64 file_bytes = code->file.bytes;
    __u64 table_bytes = code->table.bytes;
    PYTHON_OPAQUE(name_bytes);
    PYTHON_OPAQUE(file_bytes);
    PYTHON_OPAQUE(table_bytes);
    if (name_bytes > BC_PYTHON_TEXT_BYTES || file_bytes > BC_PYTHON_TEXT_BYTES ||
        table_bytes > BC_PYTHON_TABLE_BYTES ||
        !python_read(w, code->data, name_bytes, code->name.address) ||
        !python_read(w, code->data + name_bytes, file_bytes, code->file.address))
        return 0;
    if (!python_read(w, code->data + name_bytes + file_bytes, table_bytes, code->table.address)) {
        code->table.bytes = table_bytes = 0;
        code->table.is_cut = 1;
    }
    return python_make_known(w, code,
                             __builtin_offsetof(struct bc_python_code_record, data) + name_bytes +
                                 file_bytes + table_bytes);
}

/* For the code object whose fields are in the walker. Sets the walker's key. */
PYTHON_STEP int bc_python_identify_code(python_handle handle)
{
    struct python_walker *w = python_walker_of(handle);
    struct bc_python_code_record *code = python_code_record_of(handle);
    if (!w || !code)
        return 0;
    const struct bc_python_layout *layout = &w->python.layout;
    const __u64 file = python_word(w->fields, layout->code_filename);
    if (!file || file != w->file) {
        w->hash = layout->minor;
        if (!python_hash_string(handle, w, file))
            return 0;
        w->file = file;
        w->file_hash = w->hash;
        code->file = w->span;
    }

    const __u64 table = python_word(w->fields, layout->code_line_table);
    __u64 hash = python_mix(w->file_hash, table);
    for (int at = PYTHON_HASHED_FIELDS_START; at < PYTHON_HASHED_FIELDS_END; at += 8)
        hash = python_mix(hash, python_word(w->fields, at));
    w->hash = hash;
    if (!python_hash_string(handle, w, python_word(w->fields, layout->code_name)))
        return 0;
    code->name = w->span;
    if (w->stack.n_frames < PYTHON_FRAMES_WITH_HASHED_TABLES)
        bc_python_hash_table(handle, table);
    code->key = w->key = w->hash | 1;
    if (python_is_known(w, w->key))
        return 1;

    code->minor = layout->minor;
    code->first_line = python_int(w->fields, layout->code_first_line);
    /* The interpreter does not touch the table, so it may be paged out. That costs only lines. */
    if (!bc_python_hash_table(handle, table))
        w->span = (struct bc_python_span){.is_cut = 1};
    code->table = w->span;
    return bc_python_make_code_known(handle);
}
