#include "target/sources/perf/outbox.h"

#include "target/sources/perf/side-band.h"
#include "target/stream/compose.h"

typedef struct {
    BcPerfLetter *letters;
    size_t count, room;
} Tray;

struct BcPerfOutbox {
    unsigned n_cpus;
    Tray *trays;
    uint64_t drain;
};

BcPerfOutbox *bc_perf_outbox_new(unsigned n_cpus)
{
    BcPerfOutbox *self = g_new(BcPerfOutbox, 1);
    *self = (BcPerfOutbox){n_cpus, g_new0(Tray, n_cpus), 1};
    return self;
}

static void empty(Tray *tray)
{
    for (size_t i = 0; i < tray->count; i++) {
        g_free(tray->letters[i].payload);
        g_bytes_unref(tray->letters[i].python);
    }
    tray->count = 0;
}

void bc_perf_outbox_free(BcPerfOutbox *self)
{
    for (Tray *tray = self->trays; tray < self->trays + self->n_cpus; tray++) {
        empty(tray);
        g_free(tray->letters);
    }
    g_free(self->trays);
    g_free(self);
}

unsigned bc_perf_outbox_cpu_count(const BcPerfOutbox *self)
{
    return self->n_cpus;
}

BcPerfLetter *bc_perf_outbox_add(BcPerfOutbox *self, unsigned cpu, BcEventKind kind,
                                 int64_t time_ns, uint32_t tid)
{
    Tray *tray = &self->trays[cpu];
    if (tray->count == tray->room) {
        tray->room = MAX(2 * tray->room, 64);
        tray->letters = g_renew(BcPerfLetter, tray->letters, tray->room);
    }
    BcPerfLetter *letter = &tray->letters[tray->count++];
    *letter = (BcPerfLetter){.event = {.time_ns = time_ns, .kind = kind, .tid = tid}};
    return letter;
}

BcPerfTicket bc_perf_outbox_ticket(const BcPerfOutbox *self, unsigned cpu)
{
    return (BcPerfTicket){self->drain, cpu, self->trays[cpu].count - 1};
}

BcPerfLetter *bc_perf_outbox_find(BcPerfOutbox *self, BcPerfTicket ticket)
{
    return ticket.drain == self->drain ? &self->trays[ticket.cpu].letters[ticket.index] : NULL;
}

static void send_stack(BcStream *stream, const BcPerfLetter *letter)
{
    const BcEvent *event = &letter->event;
    const BcPerfStack *stack = letter->payload;
    BcTakenStack taken = {
        .purpose = event->stack.purpose,
        .walk = event->stack.walk,
        .woken_tid = event->stack.woken_tid,
        .kernel = stack->words,
        .n_kernel = stack->n_kernel,
        .python = letter->python ? g_bytes_get_data(letter->python, NULL) : NULL,
    };
    if (taken.walk == BC_WALK_HANDED_OVER) {
        taken.user = stack->words + stack->n_kernel;
        taken.n_user = stack->n_user;
        taken.registers = &stack->registers;
        taken.copy_address = stack->registers.values[bc_arch_native()->sp];
        taken.copy = stack->words + stack->n_kernel + stack->n_user;
        taken.copy_bytes = stack->copy_bytes;
    } else if (taken.walk == BC_WALK_FRAME_POINTERS && stack->n_user) {
        taken.user = stack->words + stack->n_kernel;
        taken.n_user = stack->n_user;
    } else if (taken.walk != BC_WALK_NO_USER) {
        taken.user = &stack->registers.pc;
        taken.n_user = 1;
    }
    bc_compose_stack(stream, event->time_ns, event->tid, &taken);
}

static size_t body_bytes_of(BcEventKind kind)
{
    switch (kind) {
    case BC_EVENT_SWITCH:
        return sizeof(BcSwitchEvent);
    case BC_EVENT_WAKE:
        return sizeof(BcWakeEvent);
    default:
        return sizeof(BcEvent) - offsetof(BcEvent, task);
    }
}

static void send_plain(BcStream *stream, const BcEvent *event, const char *text)
{
    const size_t body_bytes = body_bytes_of(event->kind);
    const size_t text_bytes = text ? strlen(text) + 1 : 0;
    BcEvent *sent =
        bc_stream_add(stream, event->kind, event->time_ns, event->tid, body_bytes + text_bytes);
    void *tail = mempcpy(&sent->task, &event->task, body_bytes);
    if (text)
        memcpy(tail, text, text_bytes);
}

static void send_letter(BcStream *stream, const BcPerfLetter *letter)
{
    const BcEvent *event = &letter->event;
    if (event->kind == BC_EVENT_STACK)
        send_stack(stream, letter);
    else if (event->kind == BC_EVENT_MAPPING || event->kind == BC_EVENT_KERNEL_CODE)
        bc_side_band_add(stream, event->time_ns, letter->payload);
    else if (event->kind == BC_EVENT_EXEC)
        bc_compose_exec(stream, event->time_ns, event->tid, &event->exec, letter->payload);
    else
        send_plain(stream, event, letter->payload);
}

void bc_perf_outbox_send(BcPerfOutbox *self, BcStream *stream)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        Tray *tray = &self->trays[cpu];
        bc_stream_start_run(stream, cpu);
        for (size_t i = 0; i < tray->count; i++)
            if (!tray->letters[i].is_withdrawn)
                send_letter(stream, &tray->letters[i]);
        empty(tray);
    }
    self->drain++;
}
