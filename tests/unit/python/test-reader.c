/* The walk of Python frames, on what a real interpreter cannot be made to hold at will. The structs
 * are made by hand in this process. tests/integration/python has the real ones. */
#include "target/python/frames/code-table.h"
#include "target/python/frames/reader.h"
#include "target/python/versions/layouts.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define UNMAPPED 4096
#define OTHER_TID 777

typedef struct {
    struct bc_python_process python;
    const struct bc_python_layout *at;
    GPtrArray *memory;
    uint64_t interpreter;
    uint64_t state; /* this thread's */
    BcPythonReader *reader;
} World;

static uint64_t allocate(World *w, size_t bytes)
{
    void *block = g_malloc0(bytes);
    g_ptr_array_add(w->memory, block);
    return (uint64_t)block;
}

static void put(uint64_t base, uint16_t offset, uint64_t value, size_t bytes)
{
    if (offset != BC_PYTHON_ABSENT)
        memcpy((void *)(base + offset), &value, bytes);
}

static uint64_t word_at(uint64_t base, uint16_t offset)
{
    return *(const uint64_t *)(base + offset);
}

static void write_ascii(const World *w, uint64_t string, const char *text)
{
    put(string, w->at->string_length, strlen(text), 8);
    put(string, w->at->string_state, 1 << 2 | 1 << 5 | 1 << 6, 4);
    memcpy((void *)(string + w->at->string_ascii_data), text, strlen(text) + 1);
}

static uint64_t new_ascii(World *w, const char *text)
{
    const uint64_t string = allocate(w, 256 + strlen(text));
    write_ascii(w, string, text);
    return string;
}

/* Its first instruction is not traceable. */
static uint64_t new_code(World *w, const char *name)
{
    const uint64_t code = allocate(w, 256);
    put(code, w->at->object_type, w->python.code_type, 8);
    put(code, w->at->code_name, new_ascii(w, name), 8);
    put(code, w->at->code_filename, new_ascii(w, "app.py"), 8);
    put(code, w->at->code_line_table, allocate(w, 256), 8);
    put(code, w->at->code_first_traceable, 1, 4);
    return code;
}

/* At the head of the list, where CPython puts it. */
static uint64_t add_state(World *w, uint64_t pthread)
{
    const uint64_t state = allocate(w, 256);
    put(state, w->at->thread_next, word_at(w->interpreter, w->at->interpreter_threads_head), 8);
    put(state, w->at->thread_interpreter, w->interpreter, 8);
    put(state, w->at->thread_id, pthread, 8);
    if (w->at->cframe_current_frame != BC_PYTHON_ABSENT)
        put(state, w->at->thread_frame, allocate(w, 24), 8);
    put(w->interpreter, w->at->interpreter_threads_head, state, 8);
    return state;
}

/* Every word of its struct pthread is its id. */
static uint64_t add_other_state(World *w)
{
    const uint64_t pthread = allocate(w, 1024);
    for (uint16_t offset = 0; offset < 1024; offset += 8)
        put(pthread, offset, OTHER_TID, 4);
    return add_state(w, pthread);
}

static uint64_t *top_of(const World *w)
{
    if (w->at->cframe_current_frame == BC_PYTHON_ABSENT)
        return (uint64_t *)(w->state + w->at->thread_frame);
    return (uint64_t *)(word_at(w->state, w->at->thread_frame) + w->at->cframe_current_frame);
}

static uint64_t push_at(World *w, uint64_t code, int offset)
{
    const uint64_t frame = allocate(w, 256);
    put(frame, w->at->frame_previous, *top_of(w), 8);
    put(frame, w->at->frame_code, code, 8);
    if (w->at->minor >= 11)
        put(frame, w->at->frame_instruction, code + w->at->code_instructions + offset, 8);
    return *top_of(w) = frame;
}

static uint64_t push(World *w, const char *name)
{
    return push_at(w, new_code(w, name), 2);
}

/* A call from C. */
static uint64_t enter_at(World *w, const char *name, int offset)
{
    if (w->at->minor >= 12)
        put(push_at(w, UNMAPPED, 0), w->at->frame_owner, w->at->owned_by_c_stack, 1);
    const uint64_t frame = push_at(w, new_code(w, name), offset);
    put(frame, w->at->frame_is_entry, 1, 1);
    return frame;
}

static uint64_t enter(World *w, const char *name)
{
    return enter_at(w, name, 2);
}

static void set_up(World *w, const void *minor)
{
    w->python.layout = bc_python_release(GPOINTER_TO_UINT(minor))->layout;
    w->at = &w->python.layout;
    w->memory = g_ptr_array_new_with_free_func(g_free);
    w->python.runtime = allocate(w, 2048);
    w->python.current_thread = allocate(w, 8);
    w->python.code_type = allocate(w, 8);
    w->interpreter = allocate(w, 8192);
    put(w->python.runtime, w->at->minor == 6 ? 0 : w->at->runtime_interpreters_head, w->interpreter,
        8);
    w->state = add_state(w, (uint64_t)pthread_self());
    w->reader = bc_python_reader_new();
}

static void tear_down(World *w, const void *minor)
{
    bc_python_reader_free(w->reader);
    g_ptr_array_unref(w->memory);
}

static const BcPythonTrace *read_trace(World *w)
{
    return bc_python_reader_read(w->reader, &w->python, gettid(), gettid());
}

/* Root first. A call from C starts with ">". */
static void assert_stack(World *w, const char *expected)
{
    const BcPythonTrace *trace = read_trace(w);
    g_autoptr(GString) text = g_string_new(trace->end == BC_PYTHON_WHOLE ? "" : "failed");
    for (size_t i = trace->n_frames; i--;)
        g_string_append_printf(text, "%s%s", trace->frames[i].is_entry ? ">" : ";",
                               bc_python_trace_text(trace, trace->frames[i].name_at));
    g_assert_cmpstr(text->str, ==, expected);
}

static void frames_are_grouped_by_their_calls_from_c(World *w, const void *minor)
{
    assert_stack(w, "");
    enter(w, "main");
    push(w, "sort");
    enter(w, "key");
    assert_stack(w, w->at->minor >= 11 ? ">main;sort>key" : ">main>sort>key");
}

static void incomplete_frames_are_hidden(World *w, const void *minor)
{
    enter(w, "main");
    push_at(w, new_code(w, "shim"), 0);
    push(w, "__init__");
    const uint64_t frame = enter_at(w, "starting", 0);
    assert_stack(w, ">main;__init__>");
    put(frame, w->at->frame_owner, w->at->owned_by_generator, 1);
    assert_stack(w, ">main;__init__>starting");
}

static void code_at_the_same_addresses_has_its_own_name(World *w, const void *minor)
{
    const uint64_t code = word_at(enter(w, "first"), w->at->frame_code);
    assert_stack(w, ">first");
    write_ascii(w, word_at(code, w->at->code_name), "other");
    assert_stack(w, ">other");

    g_autofree char *path = g_strnfill(3000, 'd');
    const uint64_t file = new_ascii(w, path);
    put(code, w->at->code_filename, file, 8);
    read_trace(w);
    path[2999] = 'e';
    write_ascii(w, file, path);
    const BcPythonTrace *trace = read_trace(w);
    const char *text = bc_python_trace_text(trace, trace->frames[0].file_at);
    g_assert_true(g_str_has_prefix(text, "...d") && g_str_has_suffix(text, "de"));
}

static void any_str_becomes_utf8(World *w, const void *minor)
{
    static const uint16_t characters[] = {0x8a08, 0xdc80, 0, 'x'};
    const uint64_t of_subclass = allocate(w, 256);
    put(of_subclass, w->at->string_length, G_N_ELEMENTS(characters), 8);
    put(of_subclass, w->at->string_state, 2 << 2, 4);
    put(of_subclass, w->at->string_compact_data, (uint64_t)characters, 8);
    put(word_at(enter(w, ""), w->at->frame_code), w->at->code_name, of_subclass, 8);
    assert_stack(w, ">\u8a08\ufffd\ufffdx");
}

static void damage_fails_the_whole_trace(World *w, const void *minor)
{
    const uint64_t frame = enter(w, "outer");
    const uint64_t code = word_at(frame, w->at->frame_code);
    enter(w, "inner");
    const uint64_t words[] = {
        frame + w->at->frame_previous,
        code + w->at->object_type,
        code + w->at->code_name,
        code + w->at->code_filename,
        word_at(code, w->at->code_name) + w->at->string_state,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const uint64_t right = word_at(words[i], 0);
        put(words[i], 0, UNMAPPED, 8);
        assert_stack(w, "failed");
        put(words[i], 0, right, 8);
        assert_stack(w, ">outer>inner");
    }
}

static void a_missing_line_table_costs_only_the_line(World *w, const void *minor)
{
    const uint64_t code = word_at(enter(w, "main"), w->at->frame_code);
    put(code, w->at->code_first_line, 7, 4);
    put(code, w->at->code_line_table, UNMAPPED, 8);
    assert_stack(w, ">main");
    g_assert_cmpuint(read_trace(w)->frames[0].line, ==, 0);
}

static void depth_is_limited(World *w, const void *minor)
{
    for (int i = 0; i < BC_MAX_PYTHON_FRAMES; i++)
        enter(w, "deep");
    g_assert_cmpint(read_trace(w)->end, ==, BC_PYTHON_WHOLE);
    enter(w, "leaf");
    const BcPythonTrace *trace = read_trace(w);
    g_assert_cmpint(trace->end, ==, BC_PYTHON_TOO_DEEP);
    g_assert_cmpuint(trace->n_frames, ==, BC_MAX_PYTHON_FRAMES);
    g_assert_cmpstr(bc_python_trace_text(trace, trace->frames[0].name_at), ==, "leaf");
}

static void cycles_end(World *w, const void *minor)
{
    const uint64_t frame = enter(w, "main");
    put(frame, w->at->frame_previous, frame, 8);
    assert_stack(w, "failed");
    for (int i = 0; i < 100; i++)
        put(frame, w->at->frame_previous, push(w, "reused"), 8);
    push(w, "leaf");
    assert_stack(w, "failed");

    *top_of(w) = 0;
    put(w->state, w->at->thread_next, w->state, 8);
    assert_stack(w, "failed");
    put(w->state, w->at->thread_next, 0, 8);
    put(w->interpreter, w->at->interpreter_next, w->interpreter, 8);
    assert_stack(w, "failed");
}

static void a_state_made_for_a_new_thread_is_passed_over(World *w, const void *minor)
{
    enter(w, "start");
    for (int i = 0; i < 100; i++)
        add_other_state(w);
    add_state(w, (uint64_t)pthread_self());
    assert_stack(w, ">start");
}

static void states_come_and_go(World *w, const void *minor)
{
    enter(w, "first");
    assert_stack(w, ">first");
    put(w->state, w->at->thread_id, word_at(add_other_state(w), w->at->thread_id), 8);
    for (int i = 0; i < 100; i++) {
        add_other_state(w);
        assert_stack(w, "");
    }
    w->state = add_state(w, (uint64_t)pthread_self());
    enter(w, "callback");
    assert_stack(w, ">callback");
}

static void give_gil(World *w, uint64_t state, bool is_locked)
{
    uint64_t gil = w->python.runtime + w->at->runtime_gil;
    if (w->at->minor >= 12)
        put(w->interpreter, w->at->interpreter_gil, gil = allocate(w, 64), 8);
    put(gil, w->at->gil_last_holder, state, 8);
    put(gil, w->at->gil_locked, is_locked, 4);
    put(w->python.current_thread, 0, is_locked ? state : 0, 8);
}

static void the_holder_of_the_gil_is_another_thread(World *w, const void *minor)
{
    const uint64_t other = add_other_state(w);
    give_gil(w, other, true);
    g_assert_cmpuint(read_trace(w)->gil_holder, ==, OTHER_TID);
    give_gil(w, other, false);
    g_assert_cmpuint(read_trace(w)->gil_holder, ==, 0);
    give_gil(w, w->state, true);
    g_assert_cmpuint(read_trace(w)->gil_holder, ==, 0);
    give_gil(w, other, true);
    put(other, w->at->thread_interpreter, 0, 8);
    g_assert_cmpuint(read_trace(w)->gil_holder, ==, 0);
}

static void only_unused_code_is_forgotten(void)
{
    g_autoptr(BcCodeTable) table = bc_code_table_new();
    g_autofree struct bc_python_code_record *code = g_malloc0(sizeof *code);
    code->name.width = code->file.width = 1;
    code->table.bytes = BC_PYTHON_TABLE_BYTES;
    for (code->key = 1; code->key < 2000; code->key++) {
        bc_code_table_add(table, code);
        g_assert_true(bc_code_table_has(table, 1));
    }

    g_autofree struct bc_python_stack_record *stack = g_malloc0(sizeof *stack);
    stack->outcome = BC_PYTHON_WALK_WHOLE;
    stack->frames[stack->n_frames++].key = 1;
    stack->frames[stack->n_frames++].key = 2;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bc_code_table_resolve(table, stack, bytes);
    const BcPythonTrace *trace = (const BcPythonTrace *)bytes->data;
    g_assert_cmpint(trace->end, ==, BC_PYTHON_FAILED);
    g_assert_cmpuint(trace->n_frames, ==, 0);
}

static void add(const char *name, void (*test)(World *, const void *), unsigned oldest_minor)
{
    for (unsigned minor = oldest_minor; minor <= BC_PYTHON_NEWEST_MINOR; minor++) {
        g_autofree char *path = g_strdup_printf("/reader/%s/3.%u", name, minor);
        g_test_add(path, World, GUINT_TO_POINTER(minor), set_up, test, tear_down);
    }
}

#define ADD(test, oldest_minor) add(#test, test, oldest_minor)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(frames_are_grouped_by_their_calls_from_c, 6);
    ADD(incomplete_frames_are_hidden, 11);
    ADD(code_at_the_same_addresses_has_its_own_name, 6);
    ADD(any_str_becomes_utf8, 6);
    ADD(damage_fails_the_whole_trace, 6);
    ADD(a_missing_line_table_costs_only_the_line, 6);
    ADD(depth_is_limited, 6);
    ADD(cycles_end, 6);
    ADD(a_state_made_for_a_new_thread_is_passed_over, 6);
    ADD(states_come_and_go, 6);
    ADD(the_holder_of_the_gil_is_another_thread, 6);
    g_test_add_func("/reader/only_unused_code_is_forgotten", only_unused_code_is_forgotten);
    return g_test_run();
}
