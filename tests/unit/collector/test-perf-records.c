/* Decoding perf's records and tracepoints' formats, and putting records in order. */
#include "target/sources/perf/backlog.h"
#include "target/sources/perf/ring.h"
#include "target/sources/perf/tracefs.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define HEADER(type, misc, words) PAIR(type, (misc) | (words)*8 << 16)

static const BcPerfLayout waker_layout = {
    BC_PERF_WAKER_STACKS,
    BC_PERF_COMMON_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
        PERF_SAMPLE_STACK_USER,
    &bc_arch_x86_64,
    .flags = {2, 1},
    .host_tid = {4, 4},
    .value = {8, 4},
};

/* clang-format off */
static const uint64_t waker_sample[] = {
    HEADER(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 35), 77, PAIR(10, 11), 5000,
    5, PERF_CONTEXT_KERNEL, 0xffff0001, 0xffff0002, PERF_CONTEXT_USER, 0x401000,
    PAIR(12, 0x100000), PAIR(9011, 9012),
    /* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15 */
    PERF_SAMPLE_REGS_ABI_64, 100, 101, 102, 103, 104, 105, 106, 107, 0x401000,
    8, 9, 10, 11, 12, 13, 14, 15,
    24, 0xaaaa, 0xbbbb, 0xdead, 16,
};

static const uint64_t mapping[] = {
    HEADER(PERF_RECORD_MMAP2, 0, 13), PAIR(10, 11), 0x1000, 0x3000, 0, 0, 0, 0, 0,
    '/' | 'a' << 8, PAIR(10, 11), 6000, 78,
};
/* clang-format on */

static void test_a_sample_gives_frames_registers_and_the_used_stack(void)
{
    BcPerfRecord record;
    g_assert_cmpuint(bc_perf_record_event_id(waker_sample, sizeof waker_sample), ==, 77);
    g_assert_true(bc_perf_record_parse(waker_sample, sizeof waker_sample, &waker_layout, &record));
    g_autofree BcPerfStack *stack = record.payload;
    g_assert_cmpuint(record.tid, ==, 11);
    g_assert_cmpint(record.time_ns, ==, 5000);
    g_assert_cmpuint(record.trace_flags, ==, 0x10);
    g_assert_cmpuint(record.host_tid, ==, 9011);
    g_assert_cmpuint(record.value, ==, 9012);

    const uint64_t words[] = {0xffff0001, 0xffff0002, 0x401000, 0xaaaa, 0xbbbb};
    g_assert_cmpuint(stack->n_kernel, ==, 2);
    g_assert_cmpuint(stack->n_user, ==, 1);
    g_assert_cmpmem(stack->words, 24 + stack->copy_bytes, words, sizeof words);
    const uint64_t by_dwarf[] = {100, 103, 102, 101, 104, 105, 106, 107,
                                 8,   9,   10,  11,  12,  13,  14,  15};
    g_assert_cmpmem(stack->registers.values, sizeof by_dwarf, by_dwarf, sizeof by_dwarf);
    g_assert_cmpuint(stack->registers.pc, ==, 0x401000);
}

static void test_arm64_has_its_link_register_sp_and_pc_last(void)
{
    const BcPerfLayout layout = {
        BC_PERF_SAMPLES, BC_PERF_COMMON_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER, &bc_arch_arm64};
    uint64_t sample[38] = {HEADER(PERF_RECORD_SAMPLE, 0, 38), 1, 1, 1, PERF_SAMPLE_REGS_ABI_64};
    for (unsigned i = 0; i < 33; i++)
        sample[5 + i] = 1000 + i;
    BcPerfRecord record;
    g_assert_true(bc_perf_record_parse(sample, sizeof sample, &layout, &record));
    g_autofree BcPerfStack *stack = record.payload;
    g_assert_cmpuint(stack->registers.values[bc_arch_arm64.return_address], ==, 1030);
    g_assert_cmpuint(stack->registers.values[bc_arch_arm64.sp], ==, 1031);
    g_assert_cmpuint(stack->registers.pc, ==, 1032);
}

static void test_a_mapping_needs_the_end_of_its_path(void)
{
    BcPerfRecord record;
    uint64_t start, end;
    g_assert_cmpuint(bc_perf_record_event_id(mapping, sizeof mapping), ==, 78);
    g_assert_true(bc_perf_record_parse(mapping, sizeof mapping, &waker_layout, &record));
    g_assert_cmpstr(bc_perf_record_mapping(&record, &start, &end), ==, "/a");
    g_assert_cmpuint(end, ==, 0x4000);
    g_free(record.payload);

    g_autofree uint64_t *endless = g_memdup2(mapping, sizeof mapping);
    endless[9] = UINT64_MAX;
    g_assert_false(bc_perf_record_parse(endless, sizeof mapping, &waker_layout, &record));
}

static void test_a_cut_sample_is_refused(void)
{
    for (size_t bytes = 1; bytes < sizeof waker_sample; bytes++) {
        g_autofree struct perf_event_header *cut = g_memdup2(waker_sample, bytes);
        BcPerfRecord record;
        g_assert_false(bc_perf_record_parse(cut, bytes, &waker_layout, &record));
        if (bytes >= sizeof *cut)
            cut->size = bytes;
        g_assert_false(bc_perf_record_parse(cut, bytes, &waker_layout, &record));
        g_assert_null(record.payload);
    }
}

static void test_damage_never_gives_more_than_the_record_holds(void)
{
    for (int round = 0; round < 50000; round++) {
        g_autofree uint8_t *damaged = g_memdup2(waker_sample, sizeof waker_sample);
        damaged[0] = round % 2 ? PERF_RECORD_SAMPLE : g_test_rand_int_range(0, 20);
        for (int i = 0; i < 3; i++)
            damaged[g_test_rand_int_range(0, sizeof waker_sample)] = g_test_rand_int();
        BcPerfRecord record;
        bc_perf_record_event_id(damaged, sizeof waker_sample);
        const bool is_read =
            bc_perf_record_parse(damaged, sizeof waker_sample, &waker_layout, &record);
        g_autofree BcPerfStack *stack = record.payload;
        if (is_read && record.kind == BC_PERF_RECORD_SAMPLE)
            g_assert_cmpuint(8 * (stack->n_kernel + stack->n_user) + stack->copy_bytes, <,
                             sizeof waker_sample);
    }
}

static void test_fields_are_found_wherever_a_kernel_puts_them(void)
{
    const char *format = "name: sched_waking\nID: 321\nformat:\n"
                         "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                         "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
                         "\tfield:unsigned char common_lazy;\toffset:8;\tsize:1;\tsigned:0;\n\n"
                         "\tfield:pid_t pid;\toffset:28;\tsize:4;\tsigned:1;\n"
                         "\tfield:huge_t huge;\toffset:32;\tsize:16;\tsigned:1;\n";
    uint64_t id;
    BcPerfLayout layout;
    g_assert_true(bc_tracefs_parse_format(format, "pid", &id, &layout));
    g_assert_cmpuint(id, ==, 321);
    g_assert_cmpuint(layout.value.offset, ==, 28);
    g_assert_cmpuint(layout.host_tid.offset, ==, 4);
    g_assert_false(bc_tracefs_parse_format(format, "prio", &id, &layout));
    g_assert_false(bc_tracefs_parse_format(format, "huge", &id, &layout));
}

static void describe(BcPerfRecord *record, unsigned ring, void *text)
{
    if (record->kind == BC_PERF_RECORD_LOSS)
        g_string_append_printf(text, "loss of %d from %d to %d, ", (int)record->value,
                               (int)record->time_ns, (int)record->end_ns);
    else if (record->kind != BC_PERF_RECORD_IGNORED)
        g_string_append_printf(text, "%s%d on %u, ",
                               record->kind == BC_PERF_RECORD_LOSS_OVER ? "over at " : "",
                               (int)record->time_ns, ring);
}

static void add(BcPerfBacklog *backlog, unsigned ring, BcPerfRecordKind kind, int64_t time_ns)
{
    bc_perf_backlog_add(backlog, ring, &(BcPerfRecord){time_ns, .kind = kind, .value = 4});
}

static void assert_taken(BcPerfBacklog *backlog, int64_t until_ns, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bc_perf_backlog_take(backlog, until_ns, describe, text);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_rings_are_merged_and_later_records_wait(void)
{
    g_autoptr(BcPerfBacklog) backlog = bc_perf_backlog_new(3);
    const int times_ns[][3] = {{5, 6, 30}, {2, 9, 10}, {1, 7, 21}};
    for (unsigned ring = 0; ring < 3; ring++)
        for (unsigned i = 0; i < 3; i++)
            add(backlog, ring, BC_PERF_RECORD_SAMPLE, times_ns[ring][i]);
    assert_taken(backlog, 20, "1 on 2, 2 on 1, 5 on 0, 6 on 0, 7 on 2, 9 on 1, 10 on 1, ");
    add(backlog, 1, BC_PERF_RECORD_SAMPLE, 25);
    assert_taken(backlog, 40, "21 on 2, 25 on 1, 30 on 0, ");
}

static void test_losses_that_come_together_are_one_span(void)
{
    g_autoptr(BcPerfBacklog) backlog = bc_perf_backlog_new(1);
    add(backlog, 0, BC_PERF_RECORD_SAMPLE, 10);
    add(backlog, 0, BC_PERF_RECORD_LOST, 20);
    add(backlog, 0, BC_PERF_RECORD_SAMPLE, 21);
    add(backlog, 0, BC_PERF_RECORD_LOST, 30);
    assert_taken(backlog, 40, "10 on 0, loss of 8 from 10 to 30, 21 on 0, over at 30 on 0, ");
}

static void describe_record(const struct perf_event_header *record, void *text)
{
    if (record)
        g_string_append_printf(text, "%u, ", (unsigned)((const uint64_t *)record)[1]);
    else
        g_string_append(text, "skipped, ");
}

/* As the kernel does, adds two words. The header claims that size. */
static void write_record(struct perf_event_mmap_page *control, uint16_t size, uint64_t value)
{
    uint64_t *words = (uint64_t *)control + getpagesize() / 8;
    words[control->data_head % getpagesize() / 8] = PAIR(PERF_RECORD_SAMPLE, (uint32_t)size << 16);
    words[(control->data_head + 8) % getpagesize() / 8] = value;
    control->data_head += 16;
}

static void test_a_ring_goes_on_after_a_record_of_an_impossible_size(void)
{
    const size_t page_bytes = getpagesize();
    const int fd = memfd_create("ring", MFD_CLOEXEC);
    g_assert_no_errno(ftruncate(fd, (off_t)(2 * page_bytes)));
    struct perf_event_mmap_page *control =
        mmap(NULL, 2 * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    BcPerfRing *ring = bc_perf_ring_new(fd, page_bytes);
    control->data_head = control->data_tail = page_bytes - 8; /* so that the first wraps */

    static const uint16_t sizes[] = {0, 4, 12, 40, 65528};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        write_record(control, 16, 1);
        write_record(control, sizes[i], 2);
        write_record(control, 16, 3);
        bc_perf_ring_drain(ring, describe_record, text);
        write_record(control, 16, 4);
        bc_perf_ring_drain(ring, describe_record, text);
        g_assert_cmpstr(text->str, ==, "1, skipped, 4, ");
        g_assert_cmpuint(control->data_tail, ==, control->data_head);
    }
    bc_perf_ring_free(ring);
    munmap(control, 2 * page_bytes);
    close(fd);
}

#define ADD(name) g_test_add_func("/perf-records/" #name, test_##name)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_sample_gives_frames_registers_and_the_used_stack);
    ADD(arm64_has_its_link_register_sp_and_pc_last);
    ADD(a_mapping_needs_the_end_of_its_path);
    ADD(a_cut_sample_is_refused);
    ADD(damage_never_gives_more_than_the_record_holds);
    ADD(fields_are_found_wherever_a_kernel_puts_them);
    ADD(rings_are_merged_and_later_records_wait);
    ADD(losses_that_come_together_are_one_span);
    ADD(a_ring_goes_on_after_a_record_of_an_impossible_size);
    return g_test_run();
}
