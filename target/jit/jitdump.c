#include "target/jit/jitdump.h"

#include <elf.h>
#include <string.h>

#define MAGIC 0x4a695444
#define FLAG_ARCH_TIMESTAMP 1
#define V8_PADDING 0xdeadbeef
#define SAME_FILE "\xff"

enum {
    CODE_LOAD,
    CODE_MOVE,
    CODE_DEBUG_INFO,
};

typedef struct {
    uint32_t magic, version, bytes, machine, padding, pid;
    uint64_t time, flags;
} Header;

typedef struct {
    uint32_t kind, bytes;
    int64_t time_ns;
} Head;

/* The label and the code follow. */
typedef struct {
    uint32_t pid, tid;
    uint64_t vma, start, bytes, index;
} Load;

typedef struct {
    uint32_t pid, tid;
    uint64_t vma, old_start, start, bytes, index;
} Move;

typedef struct {
    uint64_t start, n_lines;
} Lines;

/* The file's name follows. */
typedef struct {
    uint64_t address;
    int32_t number, column;
} Line;

typedef struct {
    const char *at;
    size_t left;
} Cursor;

static bool take(Cursor *cursor, void *to, size_t bytes)
{
    if (cursor->left < bytes)
        return false;
    memcpy(to, cursor->at, bytes);
    *cursor = (Cursor){cursor->at + bytes, cursor->left - bytes};
    return true;
}

static const char *take_text(Cursor *cursor)
{
    const char *text = cursor->at;
    const size_t bytes = strnlen(text, cursor->left) + 1;
    if (bytes > cursor->left)
        return NULL;
    *cursor = (Cursor){text + bytes, cursor->left - bytes};
    return text;
}

bool bc_jitdump_parse_header(const void *data, size_t bytes, BcJitdumpHeader *header)
{
    Header raw;
    if (!take(&(Cursor){data, bytes}, &raw, sizeof raw))
        return false;
    /* V8 makes room for the ELF header that `perf inject` puts before the code. */
    *header = (BcJitdumpHeader){raw.bytes, raw.flags & FLAG_ARCH_TIMESTAMP,
                                raw.padding == V8_PADDING ? sizeof(Elf64_Ehdr) : 0};
    return raw.magic == MAGIC && raw.bytes >= sizeof raw;
}

static BcJitdumpKind parse_body(uint32_t kind, Cursor body, BcJitdumpRecord *record)
{
    Load load;
    Move move;
    Lines lines;
    if (kind == CODE_LOAD && take(&body, &load, sizeof load) &&
        bc_listing_set(&record->code, load.start, load.bytes, body.at, strnlen(body.at, body.left)))
        return BC_JITDUMP_LOAD;
    if (kind == CODE_MOVE && take(&body, &move, sizeof move)) {
        record->code = (BcListing){move.start, MIN(move.bytes, UINT32_MAX)};
        record->old_start = move.old_start;
        return BC_JITDUMP_MOVE;
    }
    if (kind == CODE_DEBUG_INFO && take(&body, &lines, sizeof lines)) {
        record->code.start = lines.start;
        return BC_JITDUMP_LINES;
    }
    return BC_JITDUMP_OTHER;
}

bool bc_jitdump_parse_record(const void *data, size_t bytes, BcJitdumpRecord *record)
{
    Cursor cursor = {data, bytes};
    Head head;
    if (!take(&cursor, &head, sizeof head) || head.bytes < sizeof head)
        return false;
    cursor.left = MIN(cursor.left, head.bytes - sizeof head);
    *record = (BcJitdumpRecord){.bytes = head.bytes, .time_ns = head.time_ns};
    record->kind = parse_body(head.kind, cursor, record);
    return true;
}

uint32_t bc_jitdump_line_at(const void *data, size_t bytes, uint64_t address, const char **file)
{
    Cursor cursor = {data, bytes};
    Head head;
    Lines lines;
    if (!take(&cursor, &head, sizeof head) || !take(&cursor, &lines, sizeof lines))
        return 0;

    Line best = {0};
    const char *current_file = "";
    for (uint64_t i = 0; i < lines.n_lines; i++) {
        Line line;
        const char *name = take(&cursor, &line, sizeof line) ? take_text(&cursor) : NULL;
        if (!name)
            return 0;
        if (!g_str_equal(name, SAME_FILE))
            current_file = name;
        if (line.address <= address && line.address >= best.address) {
            best = line;
            *file = current_file;
        }
    }
    return MAX(best.number, 0);
}
