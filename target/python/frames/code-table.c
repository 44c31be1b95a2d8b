#include "target/python/frames/code-table.h"

#include "target/python/versions/line-table.h"

#include <string.h>

#define GENERATION_BYTES (16U << 20)

G_STATIC_ASSERT(BC_PYTHON_RECORD_FRAMES == BC_MAX_PYTHON_FRAMES);

typedef struct {
    uint64_t key;
    uint64_t function;
    uint32_t minor;
    uint32_t first_line;
    uint32_t name_bytes, text_bytes, table_bytes;
    bool is_table_cut;

    /* A caller is mostly seen at the same instruction as last time. */
    int64_t last_offset;
    uint32_t last_line;

    /* Where the last trace that needed it has its text. */
    uint64_t trace_number;
    uint32_t text_at;

    uint8_t data[]; /* the name and the file, each with a NUL; then the line table */
} Code;

struct BcCodeTable {
    GHashTable *young, *old; /* Code by key */
    size_t young_bytes;
    uint64_t trace_number;
};

static GHashTable *new_generation(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

BcCodeTable *bc_code_table_new(void)
{
    BcCodeTable *self = g_new0(BcCodeTable, 1);
    self->young = new_generation();
    self->old = new_generation();
    return self;
}

void bc_code_table_free(BcCodeTable *self)
{
    g_hash_table_unref(self->young);
    g_hash_table_unref(self->old);
    g_free(self);
}

static void keep(BcCodeTable *self, Code *code)
{
    g_hash_table_insert(self->young, &code->key, code);
    self->young_bytes += sizeof *code + code->text_bytes + code->table_bytes;
}

static Code *find(BcCodeTable *self, uint64_t key)
{
    void *code = g_hash_table_lookup(self->young, &key);
    if (!code && g_hash_table_steal_extended(self->old, &key, NULL, &code))
        keep(self, code);
    return code;
}

bool bc_code_table_has(BcCodeTable *self, uint64_t key)
{
    return find(self, key);
}

/* A str can hold NULs and lone surrogates, which a C string of UTF-8 cannot. */
static void append_text(GString *text, const struct bc_python_span *span, const uint8_t *data)
{
    const gunichar replacement = 0xfffd;
    if (span->is_cut)
        g_string_append(text, "...");
    for (size_t at = 0; at + span->width <= span->bytes; at += span->width) {
        uint32_t little_endian = 0;
        memcpy(&little_endian, data + at, span->width);
        const gunichar character = GUINT32_FROM_LE(little_endian);
        g_string_append_unichar(text, character && g_unichar_validate(character) ? character
                                                                                 : replacement);
    }
    g_string_append_c(text, '\0');
}

static Code *new_code(const struct bc_python_code_record *record)
{
    const uint8_t *file = record->data + record->name.bytes;
    g_autoptr(GString) text = g_string_new(NULL);
    append_text(text, &record->name, record->data);
    const size_t name_bytes = text->len;
    append_text(text, &record->file, file);

    Code *code = g_malloc(sizeof *code + text->len + record->table.bytes);
    *code = (Code){
        .key = record->key,
        .function = bc_python_function_id(text->str, text->str + name_bytes, record->first_line),
        .minor = record->minor,
        .first_line = record->first_line,
        .name_bytes = name_bytes,
        .text_bytes = text->len,
        .table_bytes = record->table.bytes,
        .is_table_cut = record->table.is_cut,
        .last_offset = INT64_MIN,
    };
    memcpy(mempcpy(code->data, text->str, text->len), file + record->file.bytes, code->table_bytes);
    return code;
}

void bc_code_table_add(BcCodeTable *self, const struct bc_python_code_record *record)
{
    if (find(self, record->key))
        return;
    if (self->young_bytes > GENERATION_BYTES) {
        g_hash_table_unref(self->old);
        self->old = self->young;
        self->young = new_generation();
        self->young_bytes = 0;
    }
    keep(self, new_code(record));
}

/* Up to 3.9, a table's last line holds for all later instructions, so part of one will not do. */
static uint32_t line_at(Code *code, int64_t offset)
{
    if (code->is_table_cut && code->minor <= 9)
        return 0;
    if (offset != code->last_offset)
        code->last_line = bc_python_line_at(code->minor, code->data + code->text_bytes,
                                            code->table_bytes, code->first_line, offset);
    code->last_offset = offset;
    return code->last_line;
}

static BcPythonFrame resolve_frame(BcCodeTable *self, Code *code,
                                   const struct bc_python_frame *frame, GByteArray *trace)
{
    if (code->trace_number != self->trace_number) {
        code->trace_number = self->trace_number;
        code->text_at = trace->len;
        g_byte_array_append(trace, code->data, code->text_bytes);
    }
    return (BcPythonFrame){
        .function = code->function,
        .name_at = code->text_at,
        .file_at = code->text_at + code->name_bytes,
        .first_line = code->first_line,
        .line = line_at(code, frame->offset),
        .is_entry = frame->entry != BC_PYTHON_NO_ENTRY,
        .is_paused = frame->entry == BC_PYTHON_PAUSED_ENTRY,
    };
}

static bool resolve_frames(BcCodeTable *self, const struct bc_python_stack_record *record,
                           GByteArray *trace)
{
    const uint32_t empty_at = sizeof(BcPythonTrace) + record->n_frames * sizeof(BcPythonFrame);
    g_byte_array_set_size(trace, empty_at + 1);
    trace->data[empty_at] = '\0';
    self->trace_number++;
    for (size_t i = 0; i < record->n_frames; i++) {
        const struct bc_python_frame *frame = &record->frames[i];
        BcPythonFrame resolved = {.name_at = empty_at, .file_at = empty_at, .is_entry = true};
        if (frame->key) {
            Code *code = find(self, frame->key);
            if (!code)
                return false;
            resolved = resolve_frame(self, code, frame, trace);
        }
        ((BcPythonTrace *)trace->data)->frames[i] = resolved;
    }
    return true;
}

void bc_code_table_resolve(BcCodeTable *self, const struct bc_python_stack_record *record,
                           GByteArray *trace)
{
    static const uint8_t padding[8];
    BcPythonTrace head = {
        .gil_holder = record->gil_holder,
        .n_frames = record->n_frames,
        .end = record->outcome == BC_PYTHON_WALK_TOO_DEEP ? BC_PYTHON_TOO_DEEP : BC_PYTHON_WHOLE,
    };
    if (record->outcome == BC_PYTHON_WALK_FAILED || !resolve_frames(self, record, trace)) {
        head.n_frames = 0;
        head.end = BC_PYTHON_FAILED;
        g_byte_array_set_size(trace, sizeof head);
    }
    g_byte_array_append(trace, padding, -trace->len % sizeof padding);
    head.bytes = trace->len;
    *(BcPythonTrace *)trace->data = head;
}
