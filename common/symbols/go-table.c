#include "common/symbols/go-table.h"

#include <string.h>

#define MAX_NAME_BYTES 16384
#define MAX_RUNS (1U << 18) /* of one value in one function */
#define FLAG_MOVES_SP 2
#define INLINE_INDEX_TABLE 2
#define INLINE_TREE_DATUM 3

/* The word of the module that says where inline trees lie is among its last, and has moved. */
#define FIRST_TREES_WORD 38
#define TREES_TO_CHECK 16

/* A function's record, in bytes after its entry address. */
enum {
    RECORD_NAME = 0,
    RECORD_FRAMES = 12,
    RECORD_FILES = 16,
    RECORD_LINES = 20,
    RECORD_N_TABLES = 24,
    RECORD_UNIT = 28,
};

/* And in bytes before its end, where its further tables and then its data are listed. */
enum {
    RECORD_FLAGS_BACK = 3,
    RECORD_N_DATA_BACK = 1,
};

typedef struct {
    uint32_t magic;
    uint8_t offsets_at;    /* in the header, of the five parts */
    uint8_t address_bytes; /* 8 for addresses, or 4 for offsets */
    uint8_t record_bytes;
    uint8_t call_bytes; /* an inlined call's size, and two places in it */
    uint8_t call_name;
    uint8_t call_site;
} Format;

static const Format formats[] = {
    {0xfffffffa, 24, 8, 36, 20, 12, 16}, /* Go 1.16 */
    {0xfffffff0, 32, 4, 36, 20, 12, 16}, /* 1.18 */
    {0xfffffff1, 32, 4, 40, 16, 4, 8},   /* 1.20 */
};

struct BcGoTable {
    uint8_t *bytes;
    size_t n_bytes;
    BcGoReadFunc read;
    void *data;
    const Format *format;
    uint8_t instruction_bytes;
    uint64_t n_functions;
    uint64_t names, units, files, values, functions; /* where each part starts */
    uint64_t text;                                   /* what functions' addresses count from */
    uint64_t trees;                                  /* and inline trees' */
    bool has_trees;
};

typedef struct {
    uint64_t at;
    uint64_t start;
    uint64_t end;
} Record;

/* The addresses over which a value holds. */
typedef struct {
    int32_t value;
    uint64_t start;
    uint64_t end;
} Run;

/* Past the table's end, every number is 0. */
static uint64_t number_at(const BcGoTable *self, uint64_t at, size_t bytes)
{
    uint64_t value = 0;
    if (at < self->n_bytes && self->n_bytes - at >= bytes)
        memcpy(&value, self->bytes + at, bytes);
    return GUINT64_FROM_LE(value);
}

static uint32_t field(const BcGoTable *self, const Record *record, unsigned offset)
{
    return number_at(self, record->at + offset, 4);
}

/* Texts lie end to end, so an offset into the middle of one is wrong. */
static const char *text_at(const BcGoTable *self, uint64_t part, uint64_t end, uint32_t offset)
{
    const uint64_t at = part + offset;
    if (at >= end || (offset && self->bytes[at - 1]) || !self->bytes[at])
        return NULL;
    const char *text = (const char *)self->bytes + at;
    return memchr(text, 0, MIN(end - at, MAX_NAME_BYTES)) ? text : NULL;
}

static const char *name_at(const BcGoTable *self, uint32_t offset)
{
    return text_at(self, self->names, self->units, offset);
}

static uint64_t start_of(const BcGoTable *self, uint64_t index)
{
    const size_t bytes = self->format->address_bytes;
    return self->text + number_at(self, self->functions + 2 * bytes * index, bytes);
}

static Record record_of(const BcGoTable *self, uint64_t index)
{
    const size_t bytes = self->format->address_bytes;
    const uint64_t offset = number_at(self, self->functions + (2 * index + 1) * bytes, bytes);
    return (Record){self->functions + offset + bytes, start_of(self, index),
                    start_of(self, index + 1)};
}

static bool find_record(const BcGoTable *self, uint64_t address, Record *record)
{
    uint64_t low = 0;
    for (uint64_t high = self->n_functions; high - low > 1;) {
        const uint64_t middle = low + (high - low) / 2;
        if (start_of(self, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    *record = record_of(self, low);
    return address >= record->start && address < record->end;
}

static uint32_t take_varint(const BcGoTable *self, uint64_t *at)
{
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32 && *at < self->n_bytes; shift += 7) {
        const uint8_t byte = self->bytes[(*at)++];
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A table of values is pairs of a change, in zigzag, and of the instructions for which it holds. */
static bool find_run(const BcGoTable *self, const Record *record, uint32_t table, uint64_t address,
                     Run *run)
{
    uint64_t at = self->values + table;
    uint32_t value = UINT32_MAX;
    uint64_t end = record->start;
    for (unsigned i = 0; table && i < MAX_RUNS; i++) {
        const uint32_t change = take_varint(self, &at);
        if (!change && i)
            break;
        const uint64_t start = end;
        value += (change >> 1) ^ -(change & 1);
        end += (uint64_t)take_varint(self, &at) * self->instruction_bytes;
        if (address < end) {
            *run = (Run){(int32_t)value, start, MIN(end, record->end)};
            return true;
        }
    }
    return false;
}

/* -1 where there is none. */
static int32_t value_at(const BcGoTable *self, const Record *record, uint32_t table,
                        uint64_t address)
{
    Run run;
    return find_run(self, record, table, address, &run) ? run.value : -1;
}

static const char *file_at(const BcGoTable *self, const Record *record, uint64_t address)
{
    const int32_t in_unit = value_at(self, record, field(self, record, RECORD_FILES), address);
    const uint64_t at = self->units + 4 * ((uint64_t)field(self, record, RECORD_UNIT) + in_unit);
    if (in_unit < 0 || at >= self->files)
        return NULL;
    return text_at(self, self->files, self->values, number_at(self, at, 4));
}

static uint32_t inline_index_table(const BcGoTable *self, const Record *record)
{
    return field(self, record, RECORD_N_TABLES) > INLINE_INDEX_TABLE
               ? field(self, record, self->format->record_bytes + 4 * INLINE_INDEX_TABLE)
               : 0;
}

static bool find_tree(const BcGoTable *self, const Record *record, uint64_t *address)
{
    const size_t bytes = self->format->address_bytes;
    const uint64_t end = record->at + self->format->record_bytes;
    if (number_at(self, end - RECORD_N_DATA_BACK, 1) <= INLINE_TREE_DATUM)
        return false;
    const uint64_t after_tables = end + 4 * (uint64_t)field(self, record, RECORD_N_TABLES);
    const uint64_t data = (after_tables + bytes - 1) / bytes * bytes;
    const uint64_t datum = number_at(self, data + INLINE_TREE_DATUM * bytes, bytes);
    *address = self->trees + datum;
    return datum != (bytes == 4 ? UINT32_MAX : 0);
}

/* `site` is an address whose line and inlined calls are those of the place of the call. Callers
 * come before their callees in the tree, which is checked. */
static bool read_call(const BcGoTable *self, const Record *record, int32_t index, const char **name,
                      uint64_t *site)
{
    const Format *format = self->format;
    uint32_t call[5];
    uint64_t tree;
    if (!find_tree(self, record, &tree) ||
        !self->read(self->data, tree + (uint64_t)index * format->call_bytes, call,
                    format->call_bytes))
        return false;
    *name = name_at(self, call[format->call_name / 4]);
    *site = record->start + call[format->call_site / 4];
    return *name && *site < record->end &&
           value_at(self, record, inline_index_table(self, record), *site) < index;
}

static bool first_trees_make_sense(const BcGoTable *self)
{
    unsigned checked = 0;
    for (uint64_t i = 0; i < self->n_functions && checked < TREES_TO_CHECK; i++) {
        const Record record = record_of(self, i);
        const char *name;
        uint64_t address;
        if (!find_tree(self, &record, &address))
            continue;
        if (!read_call(self, &record, 0, &name, &address))
            return false;
        checked++;
    }
    return true;
}

static bool find_trees(BcGoTable *self, const uint64_t *module)
{
    if (self->format->address_bytes == 8)
        return true;
    for (size_t word = FIRST_TREES_WORD; word < BC_GO_MODULE_WORDS; word++) {
        self->trees = module[word];
        if (first_trees_make_sense(self))
            return true;
    }
    return false;
}

static bool read_header(BcGoTable *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].magic == number_at(self, 0, 4))
            self->format = &formats[i];
    self->instruction_bytes = number_at(self, 6, 1);
    self->n_functions = number_at(self, 8, 8);
    if (!self->format || number_at(self, 7, 1) != sizeof(uint64_t))
        return false;

    uint64_t *const parts[] = {&self->names, &self->units, &self->files, &self->values,
                               &self->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        *parts[i] = number_at(self, self->format->offsets_at + 8 * i, 8);
        if (*parts[i] >= self->n_bytes || (i && *parts[i] < *parts[i - 1]))
            return false;
    }
    return self->n_functions &&
           self->n_functions < (self->n_bytes - self->functions) / 2 / self->format->address_bytes;
}

BcGoTable *bc_go_table_new_take(uint8_t *bytes, size_t n_bytes,
                                const uint64_t module[BC_GO_MODULE_WORDS], BcGoReadFunc read,
                                void *data)
{
    g_autoptr(BcGoTable) self = g_new(BcGoTable, 1);
    *self = (BcGoTable){.n_bytes = n_bytes, .read = read, .data = data};
    self->bytes = bytes;
    if (!read_header(self))
        return NULL;
    self->text = self->format->address_bytes == 4 ? module[BC_GO_MODULE_TEXT] : 0;

    /* These differ where a linker has moved the sections of a huge program's code apart. */
    if (start_of(self, self->n_functions) != module[BC_GO_MODULE_CODE_END])
        return NULL;
    self->has_trees = find_trees(self, module);
    return g_steal_pointer(&self);
}

void bc_go_table_free(BcGoTable *self)
{
    if (self)
        g_free(self->bytes);
    g_free(self);
}

/* The padding after a function has no frame size, nor has C code that Go's linker listed. */
static bool find_frame(const BcGoTable *self, uint64_t address, Record *record, Run *frame)
{
    return find_record(self, address, record) && name_at(self, field(self, record, RECORD_NAME)) &&
           find_run(self, record, field(self, record, RECORD_FRAMES), address, frame);
}

bool bc_go_table_find(const BcGoTable *self, uint64_t address, BcGoFunction *function)
{
    Record record;
    Run frame;
    if (!find_frame(self, address, &record, &frame))
        return false;
    const uint64_t flags_at = record.at + self->format->record_bytes - RECORD_FLAGS_BACK;
    const char *file = file_at(self, &record, record.start);
    *function = (BcGoFunction){
        .name = name_at(self, field(self, &record, RECORD_NAME)),
        .start = record.start,
        .end = record.end,
        .is_assembly = file && g_str_has_suffix(file, ".s"),
        .moves_sp = number_at(self, flags_at, 1) & FLAG_MOVES_SP,
        .frame_bytes = frame.value,
        .frame_start = frame.start,
        .frame_end = frame.end,
    };
    return true;
}

static void reverse(BcSourceLine *lines, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        const BcSourceLine first = lines[i];
        lines[i] = lines[count - 1 - i];
        lines[count - 1 - i] = first;
    }
}

size_t bc_go_table_lines(const BcGoTable *self, uint64_t address, BcSourceLine *lines, size_t room)
{
    Record record;
    Run frame;
    if (!room || !find_frame(self, address, &record, &frame))
        return 0;
    const char *own_name = name_at(self, field(self, &record, RECORD_NAME));
    for (size_t count = 0; count < room;) {
        const int32_t index = value_at(self, &record, inline_index_table(self, &record), address);
        const int32_t number = value_at(self, &record, field(self, &record, RECORD_LINES), address);
        BcSourceLine *line = &lines[count++];
        *line = (BcSourceLine){own_name, file_at(self, &record, address), MAX(number, 0)};
        if (index < 0) {
            reverse(lines, count);
            return count;
        }
        if (!self->has_trees || !read_call(self, &record, index, &line->function, &address))
            break;
    }
    lines[0] = (BcSourceLine){.function = own_name};
    return 1;
}

bool bc_go_table_read_code(const BcGoTable *self, uint64_t address, void *to, size_t bytes)
{
    return self->read(self->data, address, to, bytes);
}
