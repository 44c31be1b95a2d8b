#include "target/sources/perf/records.h"

#include <string.h>

/* Where the fields of a record lie, from its start. */
#define MAPPING_RANGE_AT 16
#define MAPPING_PATH_AT 72
#define KERNEL_CODE_NAME_AT 24

typedef struct {
    uint32_t pid, tid;
    int64_t time_ns;
    uint64_t event_id;
} Trailer;

/* Reading past the end gives zeros, and marks it. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool is_overrun;
} Cursor;

static const uint8_t *skip(Cursor *cursor, uint64_t count, size_t item_bytes)
{
    const uint8_t *start = cursor->at;
    if (cursor->is_overrun || count > cursor->left / item_bytes) {
        cursor->is_overrun = true;
        return NULL;
    }
    cursor->at += count * item_bytes;
    cursor->left -= count * item_bytes;
    return start;
}

/* Both architectures are little-endian. */
static uint64_t take(Cursor *cursor, size_t bytes)
{
    uint64_t number = 0;
    const uint8_t *start = skip(cursor, 1, bytes);
    if (start)
        memcpy(&number, start, bytes);
    return number;
}

static uint64_t word_at(const uint8_t *words, size_t index)
{
    uint64_t word;
    memcpy(&word, words + index * sizeof word, sizeof word);
    return word;
}

uint64_t bc_perf_register_mask(const BcArch *arch)
{
    /* On x86, all but the flags and the segments. */
    return arch == &bc_arch_x86_64 ? 0xff01ff : (UINT64_C(1) << 33) - 1;
}

static BcRegisters registers_from(const BcArch *arch, const uint8_t *words)
{
    /* By DWARF number, and then the pc. ARM64's are in that order already. */
    static const uint8_t x86_places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    const bool is_x86 = arch == &bc_arch_x86_64;
    const size_t count = arch->n_registers;
    BcRegisters registers = {
        .pc = word_at(words, is_x86 ? x86_places[count] : count),
        .pc_is_exact = true,
    };
    for (unsigned number = 0; number < count; number++)
        bc_registers_set(&registers, number, word_at(words, is_x86 ? x86_places[number] : number));
    return registers;
}

/* Returns how many of the chain's frames belong to that context. */
static uint32_t copy_frames(uint64_t *frames, const uint8_t *chain, size_t count, uint64_t wanted)
{
    uint32_t copied = 0;
    uint64_t context = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t address = word_at(chain, i);
        if (address >= (uint64_t)PERF_CONTEXT_MAX)
            context = address;
        else if (context == wanted)
            frames[copied++] = address;
    }
    return copied;
}

static uint64_t take_field(Cursor data, BcPerfField field, Cursor *record)
{
    if (!field.bytes)
        return 0;
    skip(&data, field.offset, 1);
    const uint64_t number = take(&data, MIN(field.bytes, sizeof number));
    record->is_overrun |= data.is_overrun;
    return number;
}

static void parse_tracepoint(Cursor *cursor, const BcPerfLayout *layout, BcPerfRecord *record)
{
    const size_t bytes = take(cursor, 4);
    const uint8_t *start = skip(cursor, bytes, 1);
    const Cursor data = {start, bytes, !start};
    record->trace_flags = take_field(data, layout->flags, cursor);
    record->host_tid = take_field(data, layout->host_tid, cursor);
    record->value = take_field(data, layout->value, cursor);
}

static void parse_sample(Cursor *cursor, const BcPerfLayout *layout, BcPerfRecord *record)
{
    const uint64_t type = layout->sample_type;
    record->kind = BC_PERF_RECORD_SAMPLE;
    record->event_id = take(cursor, 8);
    record->pid = take(cursor, 4);
    record->tid = take(cursor, 4);
    record->time_ns = (int64_t)take(cursor, 8);

    const uint64_t n_chain = type & PERF_SAMPLE_CALLCHAIN ? take(cursor, 8) : 0;
    const uint8_t *chain = skip(cursor, n_chain, 8);
    if (type & PERF_SAMPLE_RAW)
        parse_tracepoint(cursor, layout, record);
    if (!(type & PERF_SAMPLE_REGS_USER))
        return;

    const uint64_t abi = take(cursor, 8);
    const uint8_t *registers = skip(cursor, abi ? layout->arch->n_registers + 1 : 0, 8);
    const uint64_t room_bytes = type & PERF_SAMPLE_STACK_USER ? take(cursor, 8) : 0;
    const uint8_t *copy = skip(cursor, room_bytes, 1);
    const uint64_t copy_bytes = room_bytes ? take(cursor, 8) : 0;
    cursor->is_overrun |= copy_bytes > room_bytes;
    if (cursor->is_overrun)
        return;

    BcPerfStack *stack = g_malloc(sizeof *stack + n_chain * sizeof(uint64_t) + copy_bytes);
    stack->registers = abi ? registers_from(layout->arch, registers) : (BcRegisters){0};
    stack->has_registers = abi;
    stack->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    stack->n_kernel = copy_frames(stack->words, chain, n_chain, PERF_CONTEXT_KERNEL);
    stack->n_user = copy_frames(stack->words + stack->n_kernel, chain, n_chain, PERF_CONTEXT_USER);
    stack->copy_bytes = copy_bytes;
    memcpy(stack->words + stack->n_kernel + stack->n_user, copy, copy_bytes);
    record->payload = stack;
}

static void parse_switch(Cursor *cursor, const struct perf_event_header *header,
                         BcPerfRecord *record)
{
    const bool is_of_cpu = header->type == PERF_RECORD_SWITCH_CPU_WIDE;
    if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
        record->kind = BC_PERF_RECORD_SWITCH_OUT;
    else if (!is_of_cpu || record->is_of_cgroup)
        record->kind = BC_PERF_RECORD_SWITCH_IN;
    record->was_preempted = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    if (is_of_cpu) {
        record->other_pid = take(cursor, 4);
        record->other_tid = take(cursor, 4);
    }
}

static void parse_fork(Cursor *cursor, BcPerfRecord *record)
{
    record->kind = BC_PERF_RECORD_FORK;
    record->other_pid = take(cursor, 4);
    skip(cursor, 1, 4);
    record->other_tid = take(cursor, 4);
}

static void parse_name(Cursor *cursor, bool is_exec, BcPerfRecord *record)
{
    record->kind = is_exec ? BC_PERF_RECORD_EXEC : BC_PERF_RECORD_RENAME;
    record->other_pid = take(cursor, 4);
    record->other_tid = take(cursor, 4);
    if (!cursor->is_overrun)
        record->payload = g_strndup((const char *)cursor->at, MIN(cursor->left, BC_COMM_BYTES));
}

/* The record must end with a string that starts at `text_at`. */
static void keep_whole(const Cursor *cursor, const uint8_t *data, size_t text_at,
                       BcPerfRecordKind kind, BcPerfRecord *record)
{
    const size_t bytes = sizeof(struct perf_event_header) + cursor->left;
    if (bytes > text_at && memchr(data + text_at, '\0', bytes - text_at)) {
        record->kind = kind;
        record->payload = memcpy(g_malloc(bytes), data, bytes);
    }
}

static void parse_side_band(Cursor *cursor, const struct perf_event_header *header,
                            const uint8_t *data, BcPerfRecord *record)
{
    Trailer trailer;
    if (cursor->left < sizeof trailer)
        return;
    cursor->left -= sizeof trailer;
    memcpy(&trailer, cursor->at + cursor->left, sizeof trailer);
    record->pid = trailer.pid;
    record->tid = trailer.tid;
    record->time_ns = trailer.time_ns;
    record->event_id = trailer.event_id;

    switch (header->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        parse_switch(cursor, header, record);
        break;
    case PERF_RECORD_FORK:
        parse_fork(cursor, record);
        break;
    case PERF_RECORD_EXIT:
        record->kind = BC_PERF_RECORD_EXIT;
        break;
    case PERF_RECORD_COMM:
        parse_name(cursor, header->misc & PERF_RECORD_MISC_COMM_EXEC, record);
        break;
    case PERF_RECORD_MMAP2:
        keep_whole(cursor, data, MAPPING_PATH_AT, BC_PERF_RECORD_MAPPING, record);
        break;
    case PERF_RECORD_KSYMBOL:
        keep_whole(cursor, data, KERNEL_CODE_NAME_AT, BC_PERF_RECORD_KERNEL_CODE, record);
        break;
    case PERF_RECORD_LOST:
        record->kind = BC_PERF_RECORD_LOST;
        skip(cursor, 1, 8);
        record->value = take(cursor, 8);
        break;
    case PERF_RECORD_THROTTLE:
        record->kind = BC_PERF_RECORD_THROTTLE;
        break;
    default:
        break;
    }
}

/* Returns a cursor over the body. */
static Cursor take_header(const void *data, size_t bytes, struct perf_event_header *header)
{
    *header = (struct perf_event_header){0};
    if (bytes >= sizeof *header)
        memcpy(header, data, sizeof *header);
    Cursor cursor = {data, header->size, header->size > bytes};
    skip(&cursor, 1, sizeof *header);
    return cursor;
}

uint64_t bc_perf_record_event_id(const void *data, size_t bytes)
{
    struct perf_event_header header;
    Cursor cursor = take_header(data, bytes, &header);
    if (header.type != PERF_RECORD_SAMPLE && cursor.left >= sizeof(uint64_t))
        skip(&cursor, cursor.left - sizeof(uint64_t), 1);
    return take(&cursor, 8);
}

bool bc_perf_record_parse(const void *data, size_t bytes, const BcPerfLayout *layout,
                          BcPerfRecord *record)
{
    struct perf_event_header header;
    Cursor cursor = take_header(data, bytes, &header);
    *record = (BcPerfRecord){
        .role = layout->role,
        .is_of_cgroup = layout->is_of_cgroup,
        .is_in_user = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
    };
    if (cursor.is_overrun)
        return false;
    if (header.type == PERF_RECORD_SAMPLE)
        parse_sample(&cursor, layout, record);
    else
        parse_side_band(&cursor, &header, data, record);

    if (!cursor.is_overrun && record->kind != BC_PERF_RECORD_IGNORED && record->time_ns >= 0 &&
        record->time_ns < BC_MAX_TIME_NS)
        return true;
    g_clear_pointer(&record->payload, g_free);
    return false;
}

const char *bc_perf_record_mapping(const BcPerfRecord *record, uint64_t *start, uint64_t *end)
{
    const uint8_t *data = record->payload;
    *start = word_at(data + MAPPING_RANGE_AT, 0);
    *end = *start + word_at(data + MAPPING_RANGE_AT, 1);
    return (const char *)data + MAPPING_PATH_AT;
}
