/* The Python frames of waits and of their wakers, and waits for the GIL. */
#include "tests/integration/python/setting.h"

#define AWAITING_GIL "\\[waiting for the GIL\\]"

/* Those of 10 ms or more whose stacks match. Each has a stack that the workload printed. */
static GPtrArray *find_told(const BcWaitList *list, const BcProcess *workload, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new();
    for (BcListedWait *wait = list->waits; wait < list->waits + list->count; wait++) {
        if (wait->duration_ns < 10 * BC_MS || !bc_matches(wait->stack, pattern))
            continue;
        if (!bc_was_told(workload, wait->stack))
            g_error("the program did not tell of %s", wait->stack);
        g_ptr_array_add(found, wait);
    }
    return found;
}

static void waits_have_their_lines_and_lend_them_to_no_sample(const void *data)
{
    const BcSetting *setting = data;
    g_autoptr(BcProcess) run = bc_setting_record(setting, "waits.py 200");
    g_autoptr(BcStacks) samples = bc_assert_told_samples(setting, run, 200);
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) naps = find_told(list, run, ";" BC_PY("nap") ";.*(sleep|select)");
    g_autoptr(GPtrArray) reads = find_told(list, run, ";" BC_PY("receive") ";.*read");
    g_assert_cmpuint(naps->len, >=, 9);
    g_assert_cmpuint(reads->len, >=, 9);

    /* A reading from the sleep that follows would give `nap` one for each of the ten. */
    g_assert_cmpint(bc_stacks_weigh(samples, ";" BC_PY("nap")), <=, 4);

    for (unsigned i = 0; i < reads->len && bc_setting_is(setting, "bpf"); i++) {
        const BcListedWait *wait = reads->pdata[i];
        bc_assert_stack(wait->waker_stack, ";" BC_PY("send") ";.*write");
        g_assert_true(bc_was_told(run, wait->waker_stack));
    }
}

static void assert_woken_by_holder(const BcWaitList *list, const char *thread, const char *holder)
{
    g_autoptr(GPtrArray) waits = bc_wait_list_find(list, thread, BC_PY("spin") ".*" AWAITING_GIL);
    int64_t all_ns = 0;
    int64_t by_holder_ns = 0;
    for (unsigned i = 0; i < waits->len; i++) {
        const BcListedWait *wait = waits->pdata[i];
        all_ns += wait->duration_ns;
        if (wait->waker && g_str_equal(bc_string(wait->waker, "name"), holder))
            by_holder_ns += wait->duration_ns;
    }
    g_test_message("measured: %s ended %ld of %ld ns", holder, by_holder_ns, all_ns);
    g_assert_cmpint(by_holder_ns, >, all_ns * 9 / 10);
}

static void a_wait_for_the_gil_is_labelled_and_its_waker_is_the_holder(const void *data)
{
    static const char *const threads[] = {"left", "right"};
    const BcSetting *setting = data;
    g_autoptr(BcProcess) run = bc_setting_record(setting, "contend.py 400");
    g_autoptr(BcStacks) samples = bc_assert_told_samples(setting, run, 400);
    g_autoptr(BcStacks) waits_us = bc_stacks_read("--weight wait");
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        bc_assert_share(samples, threads[i], 50);
        g_autofree char *in_spin = g_strdup_printf(";" BC_PY("%s") ".*;" BC_PY("spin"), threads[i]);
        bc_stacks_assert(waits_us, in_spin, AWAITING_GIL, 100000);
        if (!bc_setting_is(setting, "user"))
            assert_woken_by_holder(list, threads[i], threads[1 - i]);
    }

    /* perf misses the frames of the briefest waits, which is not worth a note. */
    g_assert_false(bc_has_note("native frames only"));

    /* The main thread waits for the others, on a lock that is not the GIL. */
    g_autoptr(GPtrArray) joins = g_ptr_array_new();
    for (BcListedWait *wait = list->waits; wait < list->waits + list->count; wait++)
        if (wait->duration_ns >= 200 * BC_MS && !bc_matches(wait->stack, AWAITING_GIL))
            g_ptr_array_add(joins, wait);
    g_assert_cmpuint(joins->len, ==, 1);
    bc_assert_stack(((BcListedWait *)joins->pdata[0])->stack, ";" BC_PY("join") ";");
}

static void a_wait_from_before_the_recording_has_frames(const void *data)
{
    const BcSetting *setting = data;
    const char *profile = bc_setting_prepare(setting);
    g_autoptr(BcProcess) python = bc_process_start(
        "'%s' -c 'import burn, signal\ndef rest():\n  burn.tell(), signal.pause()\nrest()'",
        setting->python);
    bc_process_await_output(python, "stack ");
    bc_await_sleepers(python->pid, "pause|sigsuspend", 1);
    bc_run("%s -d 0.3 --pid %d", profile, python->pid);
    g_autoptr(BcWaitList) list = bc_wait_list_read("");
    g_autoptr(GPtrArray) rests = find_told(list, python, ";" BC_PY("rest") ";.*pause");
    g_assert_cmpuint(rests->len, ==, 1);
}

void bc_add_wait_cases(const BcSetting *setting)
{
    BC_ADD_PYTHON_CASE(waits_have_their_lines_and_lend_them_to_no_sample, setting);
    BC_ADD_PYTHON_CASE(a_wait_for_the_gil_is_labelled_and_its_waker_is_the_holder, setting);
    BC_ADD_PYTHON_CASE(a_wait_from_before_the_recording_has_frames, setting);
}
