#include "common/model/history.h"

#include "common/format/varint.h"
#include "common/model/report.h"
#include "common/model/search.h"

#define ENTRIES_PER_MARK 16

/* An entry is packed as: states and has_changes; the gap before it; its thread plus one; a bit for
 * each value that is not zero; those values. */
#define STATE_BITS 3
#define STATE_MASK ((1U << STATE_BITS) - 1)
#define ENTRY_MAX_BYTES ((4 + BC_TALLY_VALUES) * BC_VARINT_MAX_BYTES)

static const BcHistoryMark first_mark = {
    .eventful_ns = -1,
    .thread = BC_NO_INDEX,
    .state = BC_STATE_ABSENT,
};

void bc_history_init(BcHistory *self)
{
    *self = (BcHistory){
        .packed = g_byte_array_new(),
        .marks = g_array_new(false, false, sizeof(BcHistoryMark)),
        .end = first_mark,
    };
}

void bc_history_clear(BcHistory *self)
{
    g_byte_array_unref(self->packed);
    g_array_unref(self->marks);
}

static bool is_eventful(const BcHistoryMark *before, const BcHistoryEntry *entry)
{
    return entry->has_changes || entry->opening_state != before->state;
}

static void pass_entry(BcHistoryMark *mark, const BcHistoryEntry *entry, uint32_t next_offset)
{
    mark->total.state_ns[mark->state] += entry->span.start_ns - mark->time_ns;
    bc_tally_add(&mark->total, &entry->tally);
    if (is_eventful(mark, entry))
        mark->eventful_ns = entry->span.start_ns;
    if (entry->thread != BC_NO_INDEX)
        mark->thread = entry->thread;
    mark->time_ns = entry->span.end_ns;
    mark->state = entry->closing_state;
    mark->offset = next_offset;
}

void bc_history_append(BcHistory *self, const BcHistoryEntry *entry)
{
    uint64_t present = 0;
    for (size_t i = 0; i < BC_TALLY_VALUES; i++)
        present |= (uint64_t)(entry->tally.values[i] != 0) << i;

    uint8_t bytes[ENTRY_MAX_BYTES];
    uint8_t *out = bytes;
    *out++ = entry->opening_state | entry->closing_state << STATE_BITS |
             entry->has_changes << 2 * STATE_BITS;
    out = bc_varint_put(out, entry->span.start_ns - self->end.time_ns);
    out = bc_varint_put(out, (uint32_t)(entry->thread + 1));
    out = bc_varint_put(out, present);
    for (; present; present &= present - 1)
        out = bc_varint_put(out, entry->tally.values[__builtin_ctzll(present)]);
    g_byte_array_append(self->packed, bytes, out - bytes);

    pass_entry(&self->end, entry, self->packed->len);
    if (++self->n_entries % ENTRIES_PER_MARK == 0)
        g_array_append_val(self->marks, self->end);
}

static inline uint64_t take(const uint8_t **in, const uint8_t *end)
{
    uint64_t value = 0;
    bc_varint_get(in, end, &value);
    return value;
}

static void unpack_entry(BcHistoryCursor *cursor)
{
    const GByteArray *packed = cursor->history->packed;
    BcHistoryEntry *entry = &cursor->entry;
    *entry = (BcHistoryEntry){.span = {INT64_MAX, INT64_MAX}, .thread = BC_NO_INDEX};
    if (cursor->before.offset == packed->len)
        return;

    const uint8_t *in = packed->data + cursor->before.offset;
    const uint8_t *end = packed->data + packed->len;
    const uint8_t states = *in++;
    entry->opening_state = states & STATE_MASK;
    entry->closing_state = states >> STATE_BITS & STATE_MASK;
    entry->has_changes = states >> 2 * STATE_BITS;
    entry->span.start_ns = entry->span.end_ns = cursor->before.time_ns + (int64_t)take(&in, end);
    entry->thread = take(&in, end) - 1;
    for (uint64_t present = take(&in, end); present; present &= present - 1)
        entry->tally.values[__builtin_ctzll(present)] = (int64_t)take(&in, end);
    for (size_t state = 0; state < BC_N_STATES; state++)
        entry->span.end_ns += entry->tally.state_ns[state];
    cursor->next_offset = in - packed->data;
}

void bc_history_start(const BcHistory *self, BcHistoryCursor *cursor)
{
    *cursor = (BcHistoryCursor){.history = self, .before = first_mark};
    unpack_entry(cursor);
}

void bc_history_step(BcHistoryCursor *cursor)
{
    pass_entry(&cursor->before, &cursor->entry, cursor->next_offset);
    unpack_entry(cursor);
}

void bc_history_seek(BcHistoryCursor *cursor, int64_t time_ns)
{
    if (cursor->entry.span.end_ns > time_ns)
        return;
    const BcHistoryMark *marks = (const BcHistoryMark *)cursor->history->marks->data;
    const size_t n_marks = cursor->history->marks->len;
    if (cursor->next_mark < n_marks && marks[cursor->next_mark].time_ns <= time_ns) {
        cursor->next_mark = BC_COUNT_UP_TO(marks, n_marks, time_ns, time_ns);
        if (marks[cursor->next_mark - 1].offset > cursor->before.offset) {
            cursor->before = marks[cursor->next_mark - 1];
            unpack_entry(cursor);
        }
    }
    while (cursor->entry.span.end_ns <= time_ns)
        bc_history_step(cursor);
}

bool bc_history_is_eventful(const BcHistoryCursor *cursor)
{
    return is_eventful(&cursor->before, &cursor->entry);
}
