/* Each thread's state, from switches and wake-ups.
 *
 *     runnable --switch in--> running --switch out--> runnable, blocked or gone
 *     blocked ---wake-up----> runnable <--CPU quota--> throttled
 *
 * A wake-up can come while its thread is still on its way to sleep. The thread then either never
 * leaves its CPU, or leaves and returns with no second wake-up; so that waker is kept until the
 * next switch shows which.
 *
 * Where events were lost, a thread is unknown until its next event, or until a reading of /proc
 * that no event has contradicted. Before the start, states are followed but not written. */
#pragma once

#include "kernel-bpf/record.h"
#include "target/record/roster.h"

typedef struct BcScheduler BcScheduler;

BcScheduler *bc_scheduler_new(BcWriter *writer, BcRoster *roster);
void bc_scheduler_free(BcScheduler *self);

/* The writer's clock starts from 0 at `time_ns`. */
void bc_scheduler_start(BcScheduler *self, int64_t time_ns);

/* Every other call happens at this time. */
void bc_scheduler_advance(BcScheduler *self, int64_t time_ns);

/* A thread that is new to us, as a fork or as /proc shows it; or its state, where it is sampled. */
void bc_scheduler_introduce(BcScheduler *self, BcLiveThread *thread, BcState state, uint32_t cpu,
                            bool may_be_running);

/* A switch to it, or any other sign that it is running. */
void bc_scheduler_run(BcScheduler *self, BcLiveThread *thread, uint32_t cpu, bool is_switch);

/* A dead thread is ended, and `thread` is then gone. */
void bc_scheduler_leave(BcScheduler *self, BcLiveThread *thread, uint32_t cpu,
                        enum bc_left_as left);

void bc_scheduler_wake(BcScheduler *self, BcLiveThread *thread, BcWakerRow waker);

/* It changes nothing unless the thread is waiting for a CPU. */
void bc_scheduler_set_throttled(BcScheduler *self, BcLiveThread *thread, bool is_throttled);

/* `lock_holder` is the thread, by its id in the report, that has what this one waits for; or 0. It
 * counts as the waker unless a thread is seen to be, since a wait for the GIL times out and starts
 * again every 5 ms. */
void bc_scheduler_set_wait_stack(BcScheduler *self, BcLiveThread *thread, uint32_t stack,
                                 uint32_t lock_holder);

/* Of the wake-up just given. */
void bc_scheduler_set_waker_stack(BcScheduler *self, BcLiveThread *woken, uint32_t stack);

/* Events of `cpu` are lost from now to `until_ns`, and may concern any thread that is not running
 * elsewhere. */
void bc_scheduler_lose(BcScheduler *self, uint32_t cpu, int64_t until_ns);

/* Reads /proc for the unknown threads. `now_ns` gives the time at which a reading holds. */
void bc_scheduler_read_unknown(BcScheduler *self, int64_t (*now_ns)(void *data), void *data);

void bc_scheduler_describe(const BcScheduler *self, BcCatalog *catalog);
