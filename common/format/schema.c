#include "common/format/schema.h"

#define COLUMN(id, Row, field, encoding)                                            \
    {                                                                               \
        id, BC_ENCODING_##encoding, sizeof(((Row *)0)->field), offsetof(Row, field) \
    }

#define TABLE(id, name, Row) \
    const BcTable bc_table_##name = {id, sizeof(Row), name##_columns, G_N_ELEMENTS(name##_columns)}

static const BcColumn properties_columns[] = {
    COLUMN(1, BcPropertyRow, name, TEXT),
    COLUMN(2, BcPropertyRow, value, TEXT),
};
TABLE(1, properties, BcPropertyRow);

static const BcColumn notes_columns[] = {
    COLUMN(1, BcNoteRow, text, TEXT),
    COLUMN(2, BcNoteRow, fix, TEXT),
};
TABLE(2, notes, BcNoteRow);

static const BcColumn counters_columns[] = {
    COLUMN(1, BcCounterRow, name, TEXT),
    COLUMN(2, BcCounterRow, value, PLAIN),
};
TABLE(3, counters, BcCounterRow);

static const BcColumn losses_columns[] = {
    COLUMN(1, BcLossRow, cpu, PLAIN),
    COLUMN(2, BcLossRow, span.start_ns, DELTA),
    COLUMN(3, BcLossRow, span.end_ns, DELTA),
    COLUMN(4, BcLossRow, events, PLAIN),
};
TABLE(4, losses, BcLossRow);

static const BcColumn processes_columns[] = {
    COLUMN(1, BcProcessRow, id, DELTA),     COLUMN(2, BcProcessRow, parent, PLAIN),
    COLUMN(3, BcProcessRow, pid, DELTA),    COLUMN(4, BcProcessRow, ns_pid, DELTA),
    COLUMN(5, BcProcessRow, flags, PLAIN),  COLUMN(6, BcProcessRow, name, TEXT),
    COLUMN(7, BcProcessRow, command, TEXT), COLUMN(8, BcProcessRow, container, TEXT),
};
TABLE(5, processes, BcProcessRow);

static const BcColumn threads_columns[] = {
    COLUMN(1, BcThreadRow, id, DELTA),
    COLUMN(2, BcThreadRow, process, DELTA),
    COLUMN(3, BcThreadRow, tid, DELTA),
    COLUMN(4, BcThreadRow, name, TEXT),
};
TABLE(6, threads, BcThreadRow);

static const BcColumn modules_columns[] = {
    COLUMN(1, BcModuleRow, id, DELTA),      COLUMN(2, BcModuleRow, kind, PLAIN),
    COLUMN(3, BcModuleRow, flags, PLAIN),   COLUMN(4, BcModuleRow, path, TEXT),
    COLUMN(5, BcModuleRow, build_id, TEXT),
};
TABLE(7, modules, BcModuleRow);

static const BcColumn frames_columns[] = {
    COLUMN(1, BcFrameRow, id, DELTA),
    COLUMN(2, BcFrameRow, module, PLAIN),
    COLUMN(3, BcFrameRow, offset, PLAIN),
};
TABLE(8, frames, BcFrameRow);

static const BcColumn stacks_columns[] = {
    COLUMN(1, BcStackRow, id, DELTA),
    COLUMN(2, BcStackRow, parent, DELTA),
    COLUMN(3, BcStackRow, frame, PLAIN),
    COLUMN(4, BcStackRow, end, PLAIN),
};
TABLE(9, stacks, BcStackRow);

static const BcColumn strings_columns[] = {
    COLUMN(1, BcStringRow, id, DELTA),
    COLUMN(2, BcStringRow, text, TEXT),
};
TABLE(10, strings, BcStringRow);

static const BcColumn names_columns[] = {
    COLUMN(1, BcNameRow, module, PLAIN), COLUMN(2, BcNameRow, offset, PLAIN),
    COLUMN(3, BcNameRow, depth, PLAIN),  COLUMN(4, BcNameRow, function, DELTA),
    COLUMN(5, BcNameRow, into, PLAIN),   COLUMN(6, BcNameRow, file, PLAIN),
    COLUMN(7, BcNameRow, line, PLAIN),   COLUMN(8, BcNameRow, owner, PLAIN),
};
TABLE(11, names, BcNameRow);

static const BcColumn samples_columns[] = {
    COLUMN(1, BcSampleRow, time_ns, DELTA),
    COLUMN(2, BcSampleRow, thread, PLAIN),
    COLUMN(3, BcSampleRow, cpu, PLAIN),
    COLUMN(4, BcSampleRow, stack, DELTA),
};
TABLE(12, samples, BcSampleRow);

static const BcColumn openings_columns[] = {
    COLUMN(1, BcOpeningRow, thread, DELTA),
    COLUMN(2, BcOpeningRow, state, PLAIN),
    COLUMN(3, BcOpeningRow, cpu, PLAIN),
};
TABLE(13, openings, BcOpeningRow);

static const BcColumn changes_columns[] = {
    COLUMN(1, BcChangeRow, time_ns, DELTA),     COLUMN(2, BcChangeRow, thread, PLAIN),
    COLUMN(3, BcChangeRow, state, PLAIN),       COLUMN(4, BcChangeRow, cpu, PLAIN),
    COLUMN(5, BcChangeRow, carried, PLAIN),     COLUMN(6, BcChangeRow, stack, PLAIN),
    COLUMN(7, BcChangeRow, waker.kind, PLAIN),  COLUMN(8, BcChangeRow, waker.thread, PLAIN),
    COLUMN(9, BcChangeRow, waker.stack, PLAIN), COLUMN(10, BcChangeRow, waker.detail, PLAIN),
};
TABLE(14, changes, BcChangeRow);

static const BcColumn wait_edges_columns[] = {
    COLUMN(1, BcChangeRow, time_ns, DELTA), COLUMN(2, BcChangeRow, thread, PLAIN),
    COLUMN(3, BcChangeRow, state, PLAIN),   COLUMN(5, BcChangeRow, carried, PLAIN),
    COLUMN(6, BcChangeRow, stack, PLAIN),
};
TABLE(14, wait_edges, BcChangeRow);

static const BcColumn waits_columns[] = {
    COLUMN(1, BcWaitRow, thread, DELTA),      COLUMN(2, BcWaitRow, state, PLAIN),
    COLUMN(3, BcWaitRow, start_ns, DELTA),    COLUMN(4, BcWaitRow, blocked_ns, SIGNED),
    COLUMN(5, BcWaitRow, latency_ns, SIGNED), COLUMN(6, BcWaitRow, stack, PLAIN),
    COLUMN(7, BcWaitRow, waker.kind, PLAIN),  COLUMN(8, BcWaitRow, waker.thread, PLAIN),
    COLUMN(9, BcWaitRow, waker.stack, PLAIN), COLUMN(10, BcWaitRow, waker.detail, PLAIN),
    COLUMN(11, BcWaitRow, woken, PLAIN),
};
TABLE(15, waits, BcWaitRow);

static const BcColumn thread_totals_columns[] = {
    COLUMN(1, BcThreadTotalRow, thread, DELTA),
    COLUMN(2, BcThreadTotalRow, closing_state, PLAIN),
    COLUMN(3, BcThreadTotalRow, samples, PLAIN),
    COLUMN(4, BcThreadTotalRow, voluntary_switches, PLAIN),
    COLUMN(5, BcThreadTotalRow, involuntary_switches, PLAIN),
    COLUMN(6, BcThreadTotalRow, state_ns[BC_STATE_UNKNOWN], PLAIN),
    COLUMN(7, BcThreadTotalRow, state_ns[BC_STATE_ABSENT], PLAIN),
    COLUMN(8, BcThreadTotalRow, state_ns[BC_STATE_RUNNING], PLAIN),
    COLUMN(9, BcThreadTotalRow, state_ns[BC_STATE_RUNNABLE], PLAIN),
    COLUMN(10, BcThreadTotalRow, state_ns[BC_STATE_SLEEPING], PLAIN),
    COLUMN(11, BcThreadTotalRow, state_ns[BC_STATE_UNINTERRUPTIBLE], PLAIN),
    COLUMN(12, BcThreadTotalRow, state_ns[BC_STATE_THROTTLED], PLAIN),
    COLUMN(13, BcThreadTotalRow, opening_state, PLAIN),
    COLUMN(14, BcThreadTotalRow, changes, PLAIN),
};
TABLE(16, thread_totals, BcThreadTotalRow);

static const BcColumn cpu_totals_columns[] = {
    COLUMN(1, BcCpuTotalRow, cpu, DELTA),
    COLUMN(2, BcCpuTotalRow, busy_ns, PLAIN),
    COLUMN(3, BcCpuTotalRow, longest_thread, PLAIN),
    COLUMN(4, BcCpuTotalRow, samples, PLAIN),
};
TABLE(17, cpu_totals, BcCpuTotalRow);

static const BcColumn index_columns[] = {
    COLUMN(1, BcIndexRow, position, DELTA),      COLUMN(2, BcIndexRow, type, PLAIN),
    COLUMN(3, BcIndexRow, flags, PLAIN),         COLUMN(4, BcIndexRow, epoch, DELTA),
    COLUMN(5, BcIndexRow, span.start_ns, DELTA), COLUMN(6, BcIndexRow, span.end_ns, DELTA),
};
TABLE(18, index, BcIndexRow);

static const BcColumn checks_columns[] = {
    COLUMN(1, BcCheckRow, name, TEXT),
    COLUMN(2, BcCheckRow, ok, PLAIN),
    COLUMN(3, BcCheckRow, detail, TEXT),
    COLUMN(4, BcCheckRow, fix, TEXT),
};
TABLE(19, checks, BcCheckRow);
