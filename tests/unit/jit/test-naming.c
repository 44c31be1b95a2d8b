/* From files to the names in a report. This process stands for the runtime, and time is scripted:
 * each sample is a step after what came before it. */
#include "target/jit/jit.h"
#include "tests/unit/fixture.h"
#include "tests/unit/jit/records.h"

#include "common/model/events.h"
#include "common/model/stacks.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define STEP_NS (250 * BC_NS_PER_MS)
#define ANONYMOUS_MODULE 99
#define HERE 0x10000
#define THERE 0x20000

typedef struct {
    Recording recording;
    BcJit *jit;
    BcProcessRow row;
    BcHome *home;
    BcJitProcess *process;
    BcTrack *track;
    int64_t now_ns;
    int64_t lag_ns; /* of the recorder */
    char *map_path;
    char *folder;
    char *dump_path;
    GString *unwritten; /* of the dump */
    BcReport *report;
} Fixture;

static int64_t now_ns(void *data)
{
    const Fixture *self = data;
    return self->now_ns + self->lag_ns;
}

static void name_frame(BcFrame frame, void *jit)
{
    bc_jit_name_frame(jit, frame);
}

static void step(Fixture *self)
{
    self->now_ns += STEP_NS;
    bc_writer_advance(self->recording.writer, self->now_ns);
    bc_jit_advance(self->jit, self->now_ns);
}

static void set_up(Fixture *self, const void *data)
{
    self->recording = recording_start(-1, &(BcWriterLimits){.epoch_ns = BC_NS_PER_S});
    self->jit = bc_jit_new(self->recording.catalog, now_ns, self);
    bc_catalog_watch_frames(self->recording.catalog, name_frame, self->jit);
    self->track = bc_writer_add_track(self->recording.writer,
                                      recording_add_thread(&self->recording, 1, "runtime", 0));
    self->row = (BcProcessRow){.pid = getpid(), .ns_pid = getpid(), .name = "runtime"};
    self->process = bc_jit_begin_process(self->jit, (BcJitIdentity){&self->row, &self->home}, NULL);
    bc_jit_process_add_module(self->process, &(BcProcMapping){.path = ""},
                              &(BcModuleRow){ANONYMOUS_MODULE, BC_MODULE_ANONYMOUS, .path = ""});
    self->map_path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    g_unlink(self->map_path);
    self->folder = g_dir_make_tmp(NULL, NULL);
    self->dump_path = g_strdup_printf("%s/jit-%d.dump", self->folder, getpid());
    self->unwritten = g_string_new(NULL);
}

static void tear_down(Fixture *self, const void *data)
{
    g_unlink(self->map_path);
    g_unlink(self->dump_path);
    g_rmdir(self->folder);
    g_free(self->map_path);
    g_free(self->dump_path);
    g_free(self->folder);
    g_string_free(self->unwritten, true);
    bc_report_unref(self->report);
}

static void write_file(const char *path, int how, const char *data, size_t bytes)
{
    const int fd = open(path, O_WRONLY | O_CREAT | how, 0600);
    g_assert_cmpint(write(fd, data, bytes), ==, bytes);
    close(fd);
}

static void list(Fixture *self, const char *lines)
{
    write_file(self->map_path, O_APPEND, lines, strlen(lines));
}

static void start_dump(Fixture *self, uint32_t padding)
{
    struct stat file;
    write_file(self->dump_path, 0, "", 0);
    g_assert_no_errno(stat(self->dump_path, &file));
    const BcProcMapping mapping = {
        .device = file.st_dev, .inode = file.st_ino, .path = self->dump_path};
    g_assert_true(bc_jit_process_take_dump(self->process, &(BcMapper){getpid()}, &mapping));
    put_header(self->unwritten, padding);
}

static void flush_dump(Fixture *self, size_t held_bytes)
{
    const size_t bytes = self->unwritten->len - held_bytes;
    write_file(self->dump_path, O_APPEND, self->unwritten->str, bytes);
    g_string_erase(self->unwritten, 0, (gssize)bytes);
}

static void load(Fixture *self, uint64_t start, const char *label)
{
    put_load(self->unwritten, self->now_ns + 1, start, 0x40, label);
}

static void sample(Fixture *self, uint64_t address)
{
    step(self);
    BcFrame frame = {ANONYMOUS_MODULE, address};
    bc_jit_process_claim_frames(self->process, &frame, &address, 1, 1);
    bc_writer_add_sample(self->recording.writer, self->track, 0,
                         bc_catalog_add_stack(self->recording.catalog, &frame, 1, 0));
    bc_jit_work(self->jit, 0);
}

/* The samples in order, as "name" or "name:line", and "?" for no name. */
static char *describe_samples(BcReport *report)
{
    GString *text = g_string_new(NULL);
    size_t count;
    const BcStackNode *nodes = bc_report_stacks(report, &count);
    const BcFunction *functions = bc_report_functions(report, &count);
    for (size_t window = 0; window < bc_report_count_windows(report); window++) {
        g_autoptr(GArray) samples = bc_report_read_samples(report, window);
        for (size_t i = 0; i < samples->len; i++) {
            const uint32_t frame = nodes[g_array_index(samples, BcSampleRow, i).stack].frame;
            const BcLocation *location = bc_report_frame_locations(report, frame, &count);
            const char *name = functions[location->function].name;
            g_string_append_printf(text, " %s", g_str_has_prefix(name, "[jit]+0x") ? "?" : name);
            if (location->line)
                g_string_append_printf(text, ":%u", location->line);
        }
    }
    return g_strchug(g_string_free(text, false));
}

static void assert_samples(Fixture *self, const char *expected)
{
    step(self);
    bc_jit_finish(self->jit);
    bc_writer_finish(self->recording.writer);
    while (bc_jit_work(self->jit, BC_NS_PER_S))
        ;
    bc_writer_flush_catalog(self->recording.writer);
    bc_jit_process_end(self->process);
    bc_jit_free(self->jit);
    g_autoptr(GByteArray) file = recording_close(&self->recording);
    self->report = open_report(file);
    g_autofree char *found = describe_samples(self->report);
    g_assert_cmpstr(found, ==, expected);
}

#define CASE(name) static void name(Fixture *self, const void *data)

CASE(a_map_names_what_was_there_at_the_time)
{
    list(self, "10000 40 first\n");
    sample(self, HERE);
    sample(self, THERE);
    list(self, "10000 40 second\n20000 40 later\n");
    sample(self, HERE);
    sample(self, THERE);
    sample(self, HERE + 0x40);
    assert_samples(self, "first ? second later ?");
}

CASE(a_sample_between_two_looks_at_a_reused_address_has_no_name)
{
    list(self, "10000 40 first\n");
    sample(self, HERE);
    self->lag_ns = STEP_NS / 2;
    list(self, "10000 40 second\n");
    sample(self, HERE);
    sample(self, HERE);
    assert_samples(self, "first ? second");
}

CASE(a_map_written_at_the_end_names_all_but_reused_addresses)
{
    for (int i = 0; i < 5; i++)
        sample(self, HERE);
    sample(self, THERE);
    list(self, "10000 40 only\n20000 40 one\n20000 40 other\n");
    assert_samples(self, "only only only only only ?");
}

CASE(a_late_map_does_not_name_code_that_was_overwritten)
{
    static _Alignas(64) char code[64];
    memset(code, 1, sizeof code);
    sample(self, (uintptr_t)code);
    memset(code, 2, sizeof code);
    sample(self, (uintptr_t)code);
    sample(self, (uintptr_t)code);
    memset(code, 3, 8); /* a patch */
    sample(self, (uintptr_t)code);
    g_autofree char *line = g_strdup_printf("%p 40 last\n", code);
    list(self, line);
    assert_samples(self, "? ? last last");
}

static void become_java(Fixture *self)
{
    self->row.command = "java -XX:+PreserveFramePointer";
    bc_jit_process_add_module(self->process, &(BcProcMapping){.path = "/libjvm.so"},
                              &(BcModuleRow){1, BC_MODULE_LIBRARY, .path = "/libjvm.so"});
}

/* The file's time is made to differ from the last, as it would after a real step. */
static void write_snapshot(Fixture *self, const char *lines)
{
    static long turn;
    write_file(self->map_path, O_TRUNC, lines, strlen(lines));
    const struct timespec when = {g_get_real_time() / G_USEC_PER_SEC + 60, ++turn};
    g_assert_no_errno(utimensat(AT_FDCWD, self->map_path, (struct timespec[]){when, when}, 0));
    step(self);
    bc_jit_work(self->jit, 0);
}

/* `part` is NULL for none. */
static void assert_note(Fixture *self, const char *part)
{
    size_t count;
    const BcNotice *notes = bc_report_notices(self->report, &count);
    g_assert_cmpuint(count, ==, part != NULL);
    if (part)
        g_assert_nonnull(strstr(notes[0].text, part));
}

CASE(javas_next_map_corrects_the_names_since_its_last)
{
    become_java(self);
    write_snapshot(self, "10000 40 old\n");
    for (int i = 0; i < 6; i++)
        sample(self, HERE);
    write_snapshot(self, "10000 40 new\n");
    write_snapshot(self, "10000 40 newer\n");
    assert_samples(self, "new new new new new new");
    assert_note(self, NULL);
}

CASE(javas_next_map_does_not_name_code_that_was_overwritten)
{
    static _Alignas(64) char code[64];
    become_java(self);
    g_autofree char *old = g_strdup_printf("%p 40 old\n", code);
    g_autofree char *new = g_strdup_printf("%p 40 new\n", code);
    write_snapshot(self, old);
    sample(self, (uintptr_t)code);
    sample(self, (uintptr_t)code);
    memset(code, 1, sizeof code);
    sample(self, (uintptr_t)code);
    sample(self, (uintptr_t)code);
    write_snapshot(self, new);
    assert_samples(self, "? ? ? new");
}

CASE(javas_map_may_be_seen_half_written)
{
    become_java(self);
    sample(self, HERE);
    sample(self, THERE);
    write_snapshot(self, "10000 40 first\n");
    list(self, "20000 40 second\n");
    assert_samples(self, "first second");
}

CASE(an_early_map_of_javas_gets_a_note)
{
    become_java(self);
    write_snapshot(self, "10000 40 f\n");
    for (int i = 0; i < 6; i++)
        sample(self, HERE);
    assert_samples(self, "f f f f f f");
    assert_note(self, "its perf map is older than most of its samples");
}

CASE(java_without_frame_pointers_gets_a_note)
{
    become_java(self);
    self->row.command = "java";
    for (int i = 0; i < 5; i++)
        sample(self, HERE);
    write_snapshot(self, "10000 40 f\n");
    assert_samples(self, "f f f f f");
    assert_note(self, "may skip callers");
}

static void sample_v8s_interpreter(Fixture *self, const char *other, const char *note)
{
    list(self, "10000 40 Builtin:InterpreterEntryTrampoline\n");
    list(self, other);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 5; i++) {
        sample(self, HERE);
        g_string_append(expected, "Builtin:InterpreterEntryTrampoline ");
    }
    sample(self, THERE);
    assert_samples(self, g_string_append(expected, "f:1")->str);
    assert_note(self, note);
}

CASE(v8s_shared_interpreter_gets_a_note)
{
    sample_v8s_interpreter(self, "20000 40 JS:*f /a.js:1:1\n", "interpreted functions");
}

CASE(a_flag_that_was_given_is_not_asked_for)
{
    sample_v8s_interpreter(self, "20000 40 JS:~f /a.js:1:1\n", NULL);
}

CASE(code_that_a_map_leaves_out_gets_a_note)
{
    list(self, "10000 40 f\n");
    for (int i = 0; i < 5; i++)
        sample(self, THERE);
    assert_samples(self, "? ? ? ? ?");
    assert_note(self, "some JIT code in runtime has no names");
}

CASE(half_a_line_waits_for_the_rest)
{
    list(self, "10000 40 fir");
    sample(self, HERE);
    list(self, "st\n");
    assert_samples(self, "first");
}

static void leave_stale_map(Fixture *self)
{
    list(self, "10000 40 stale\n");
    g_assert_no_errno(utimensat(AT_FDCWD, self->map_path, (struct timespec[]){{1}, {1}}, 0));
}

CASE(what_is_appended_to_a_stale_map_counts)
{
    leave_stale_map(self);
    sample(self, HERE);
    list(self, "20000 40 fresh\n");
    sample(self, THERE);
    assert_samples(self, "? fresh");
}

CASE(a_stale_map_that_is_written_anew_counts)
{
    leave_stale_map(self);
    sample(self, HERE);
    write_file(self->map_path, O_TRUNC, "10000 40 fresh\n", strlen("10000 40 stale\n"));
    assert_samples(self, "fresh");
}

CASE(a_stale_map_that_is_replaced_counts)
{
    leave_stale_map(self);
    sample(self, HERE);
    g_assert_true(g_file_set_contents(self->map_path, "10000 40 fresh\n", -1, NULL));
    assert_samples(self, "fresh");
}

CASE(an_endless_line_is_passed_over)
{
    g_autofree char *junk = g_strnfill(256 << 10, 'x');
    list(self, junk);
    list(self, "10000 40 its-end\n20000 40 next\n");
    sample(self, HERE);
    sample(self, THERE);
    assert_samples(self, "? next");
}

CASE(a_dump_that_lags_corrects_names_by_its_times)
{
    start_dump(self, 0);
    load(self, HERE, "first");
    load(self, THERE, "cut");
    flush_dump(self, 10);
    sample(self, HERE);
    load(self, HERE, "second");
    sample(self, HERE);
    sample(self, THERE);
    flush_dump(self, 0);
    assert_samples(self, "first second cut");
}

CASE(moved_code_keeps_its_name_and_lines)
{
    start_dump(self, 0);
    put_lines(self->unwritten, HERE, HERE, "a.src");
    load(self, HERE, "f");
    flush_dump(self, 0);
    sample(self, HERE + 0x10);
    put_move(self->unwritten, self->now_ns + 1, HERE, THERE, 0x40);
    flush_dump(self, 0);
    sample(self, THERE + 0x20);
    sample(self, HERE + 0x10);
    assert_samples(self, "f:11 f:12 ?");
}

CASE(v8_gives_names_by_its_map_and_lines_by_its_dump)
{
    start_dump(self, V8_PADDING);
    list(self, "10000 40 JS:*f /a.js:9:1\n");
    put_lines(self->unwritten, HERE, HERE + 64, "/a.js");
    load(self, HERE, "JS:*f /a.js:9:1");
    sample(self, HERE + 0x10);
    flush_dump(self, 0);
    assert_samples(self, "f:11");
}

CASE(a_damaged_dump_names_nothing_more)
{
    start_dump(self, 0);
    load(self, HERE, "first");
    flush_dump(self, 0);
    sample(self, HERE);
    g_string_append_len(self->unwritten, (char[32]){0}, 32);
    flush_dump(self, 0);
    sample(self, HERE);
    assert_samples(self, "first ?");
}

CASE(a_child_has_what_its_parent_had_at_the_fork)
{
    list(self, "10000 40 inherited\n");
    sample(self, HERE);
    BcJitProcess *parent = self->process;
    const BcProcessRow row = {.name = "child"};
    self->process = bc_jit_begin_process(self->jit, (BcJitIdentity){&row, &self->home}, parent);
    sample(self, HERE);
    list(self, "10000 40 parents-own\n");
    bc_jit_process_end(parent);
    sample(self, HERE);
    assert_samples(self, "inherited inherited inherited");
}

#define ADD(name)                                                                         \
    do {                                                                                  \
        char path[] = "/jit/" #name;                                                      \
        g_test_add(g_strdelimit(path, "_", '-'), Fixture, NULL, set_up, name, tear_down); \
    } while (0)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_map_names_what_was_there_at_the_time);
    ADD(a_sample_between_two_looks_at_a_reused_address_has_no_name);
    ADD(a_map_written_at_the_end_names_all_but_reused_addresses);
    ADD(a_late_map_does_not_name_code_that_was_overwritten);
    ADD(javas_next_map_corrects_the_names_since_its_last);
    ADD(javas_next_map_does_not_name_code_that_was_overwritten);
    ADD(javas_map_may_be_seen_half_written);
    ADD(an_early_map_of_javas_gets_a_note);
    ADD(java_without_frame_pointers_gets_a_note);
    ADD(v8s_shared_interpreter_gets_a_note);
    ADD(a_flag_that_was_given_is_not_asked_for);
    ADD(code_that_a_map_leaves_out_gets_a_note);
    ADD(half_a_line_waits_for_the_rest);
    ADD(what_is_appended_to_a_stale_map_counts);
    ADD(a_stale_map_that_is_written_anew_counts);
    ADD(a_stale_map_that_is_replaced_counts);
    ADD(an_endless_line_is_passed_over);
    ADD(a_dump_that_lags_corrects_names_by_its_times);
    ADD(moved_code_keeps_its_name_and_lines);
    ADD(v8_gives_names_by_its_map_and_lines_by_its_dump);
    ADD(a_damaged_dump_names_nothing_more);
    ADD(a_child_has_what_its_parent_had_at_the_fork);
    return g_test_run();
}
