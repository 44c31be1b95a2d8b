#include "tests/unit/scenes.h"

TempFile save(Recording *recording)
{
    bc_writer_finish(recording->writer);
    g_autoptr(GByteArray) file = recording_close(recording);
    return temp_file_new(file->data, file->len);
}

void block(Recording *recording, BcTrack *track, const char *stack)
{
    bc_writer_set_state(recording->writer, track, BC_STATE_SLEEPING, 0);
    if (stack)
        bc_writer_set_wait_stack(recording->writer, track, recording_add_stack(recording, stack));
}

void wake(Recording *recording, BcTrack *track, BcWakerRow waker, uint32_t cpu)
{
    bc_writer_set_waker(recording->writer, track, &waker);
    bc_writer_set_state(recording->writer, track, BC_STATE_RUNNING, cpu);
}

TempFile save_pipeline(void)
{
    Recording recording = recording_start(-1, NULL);
    BcWriter *writer = recording.writer;
    bc_catalog_set_number(recording.catalog, BC_PROPERTY_CPUS, 3);
    const uint32_t holder_id = recording_add_thread(&recording, 10, "holder", 0);
    const uint32_t client_id = recording_add_thread(&recording, 99, "client", BC_PROCESS_OUTSIDE);
    BcTrack *holder = bc_writer_add_track(writer, holder_id);
    BcTrack *consumer =
        bc_writer_add_track(writer, recording_add_thread(&recording, 11, "consumer", 0));
    BcTrack *server =
        bc_writer_add_track(writer, recording_add_thread(&recording, 12, "server", 0));
    block(&recording, bc_writer_add_track(writer, recording_add_thread(&recording, 13, "idler", 0)),
          "main;pause");
    block(&recording, server, NULL);
    bc_writer_set_state(writer, holder, BC_STATE_RUNNING, 0);
    bc_writer_set_state(writer, consumer, BC_STATE_RUNNING, 1);

    bc_writer_advance(writer, 100 * MS);
    wake(&recording, server, (BcWakerRow){BC_WAKER_THREAD, client_id}, 2);
    block(&recording, server, "main;recv");
    bc_writer_advance(writer, 390 * MS);
    wake(&recording, server, (BcWakerRow){BC_WAKER_SOFTIRQ, .detail = 3}, 2);
    block(&recording, consumer, "main;pthread_mutex_lock;__pthread_park;futex_wait_[k]");
    for (int64_t i = 0; i < 20; i++) {
        bc_writer_add_sample(writer, holder, 0,
                             recording_add_stack(&recording, i < 15 ? "main;slow;slow" : "main"));
        bc_writer_advance(writer, (391 + i) * MS);
    }
    block(&recording, holder, "main;nap");
    bc_writer_advance(writer, 420 * MS);
    wake(&recording, holder, (BcWakerRow){BC_WAKER_TIMER}, 0);
    wake(&recording, consumer,
         (BcWakerRow){BC_WAKER_THREAD, holder_id, recording_add_stack(&recording, "main;unlock")},
         1);
    bc_writer_advance(writer, 1000 * MS);
    bc_catalog_set_counter(recording.catalog, "repairs", 4);
    return save(&recording);
}

const char *const hostile_names[] = {
    HOSTILE,
    "=cmd|' /C calc'",
    "<img src=x onerror=alert(1)>&amp;",
    "'); DROP TABLE samples; --",
    "a,b\r\t\033]0;title\007\342\200\256x\342\200\254",
    "{marker.data.waker} %s%n 12",
    "\346\274\242\345\255\227 wide \346\274\242\345\255\227\346\274\242\345\255\227\346\274\242",
    NULL,
};

static uint32_t add_hostile_stack(BcCatalog *catalog, const char *name)
{
    const BcFrame frame = {bc_catalog_put_module(catalog, &(BcModuleRow){0, 1, 0, name})};
    bc_catalog_add_name(catalog, frame, 0, NULL, &(BcSourceLine){name, name, 7}, 1);
    return bc_catalog_add_stack(catalog, &frame, 1, BC_STACK_END_ROOT);
}

TempFile save_hostile(void)
{
    Recording recording = recording_start(-1, NULL);
    BcCatalog *catalog = recording.catalog;
    bc_catalog_set_property(catalog, BC_PROPERTY_TARGET, HOSTILE);
    bc_catalog_set_property(catalog, BC_PROPERTY_HOST, hostile_names[2]);
    bc_catalog_add_note(catalog, HOSTILE, hostile_names[3]);
    int64_t now_ns = 0;
    for (uint32_t i = 0, previous = 0; hostile_names[i]; i++) {
        const char *name = hostile_names[i];
        const uint32_t process =
            bc_catalog_put_process(catalog, &(BcProcessRow){0, 0, 100 + i, 1, 0, name, name, name});
        const uint32_t thread =
            bc_catalog_put_thread(catalog, &(BcThreadRow){0, process, 100 + i, name});
        BcTrack *track = bc_writer_add_track(recording.writer, thread);
        block(&recording, track, "main;pthread_mutex_lock");
        bc_writer_advance(recording.writer, now_ns += MS);
        wake(&recording, track,
             (BcWakerRow){BC_WAKER_THREAD, previous ?: thread, add_hostile_stack(catalog, name)},
             0);
        for (uint32_t sample = 0; sample < 20 - i; sample++) {
            bc_writer_add_sample(recording.writer, track, 0, add_hostile_stack(catalog, name));
            bc_writer_advance(recording.writer, now_ns += MS);
        }
        block(&recording, track, NULL);
        bc_writer_set_wait_stack(recording.writer, track, add_hostile_stack(catalog, name));
        previous = thread;
    }
    bc_writer_advance(recording.writer, now_ns + MS);
    return save(&recording);
}

void play(Recording *recording, const char *thread_name, const Act *acts)
{
    BcTrack *track =
        bc_writer_add_track(recording->writer, recording_add_thread(recording, 1, thread_name, 0));
    int64_t now_ns = 0;
    for (const Act *act = acts; act->stack; act++) {
        bc_writer_set_state(recording->writer, track, BC_STATE_RUNNING, 0);
        for (int i = 0; i < act->samples; i++) {
            bc_writer_add_sample(recording->writer, track, 0,
                                 recording_add_stack(recording, act->stack));
            bc_writer_advance(recording->writer, now_ns += MS);
        }
        if (act->wait_ms)
            block(recording, track, act->stack);
        bc_writer_advance(recording->writer, now_ns += act->wait_ms * MS);
    }
}

TempFile save_acts(const Act *acts)
{
    Recording recording = recording_start(-1, NULL);
    play(&recording, "app", acts);
    return save(&recording);
}
