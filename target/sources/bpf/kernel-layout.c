#include "target/sources/bpf/kernel-layout.h"

#include "target/sources/refusal.h"
#include "target/unwind/arch.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASK_BYTES 8192
#define MAX_KERNEL_STACK_BYTES (128 << 10)
#define MAX_PID_LEVEL 32
#define MAX_PID_NUMBERS_OFFSET 256
#define MAX_LIST_STEPS (1 << 18)
#define SPECIMEN_NAME "bc-specimen"

/* The fields that describe a task's family follow its ids within this distance. */
#define FAMILY_BYTES 512

typedef struct {
    uint64_t address;
    uint32_t tid; /* as we see it */
    uint8_t bytes[TASK_BYTES];
} Specimen;

typedef struct {
    BcKernelMemory *memory;
    BcKernelLayout *layout;
    Specimen leader;
    Specimen thread;
    char signal_stack[64 << 10];
    const char *missing;
} Search;

static uint64_t word_at(const void *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const uint8_t *)bytes + offset, sizeof word);
    return word;
}

static uint32_t u32_at(const void *bytes, size_t offset)
{
    uint32_t number;
    memcpy(&number, (const uint8_t *)bytes + offset, sizeof number);
    return number;
}

static bool is_kernel_pointer(uint64_t word)
{
    return word >> 60 == 0xf && word % 8 == 0 && word < (uint64_t)-4096;
}

static void take_specimen(BcKernelMemory *memory, Specimen *specimen)
{
    specimen->address = bc_kernel_memory_current_task(memory);
    specimen->tid = gettid();
    bc_kernel_memory_read(memory, specimen->address, specimen->bytes, TASK_BYTES);
}

static bool is_marked_pt_regs(const uint64_t *words)
{
#if defined(__x86_64__)
    /* r10, r8 and r9, the call's number, and a user code segment */
    return words[7] == BC_KERNEL_MEMORY_MARK && words[9] == BC_KERNEL_MEMORY_MARK + 1 &&
           words[8] == BC_KERNEL_MEMORY_MARK + 2 && words[15] == SYS_bpf && (words[17] & 3) == 3;
#else
    /* x3 to x5, the call's number, and exception level 0 */
    return words[3] == BC_KERNEL_MEMORY_MARK && words[4] == BC_KERNEL_MEMORY_MARK + 1 &&
           words[5] == BC_KERNEL_MEMORY_MARK + 2 && words[8] == SYS_bpf && (words[33] & 0xf) == 0;
#endif
}

static bool find_stack(Search *self)
{
    const size_t n_words = MAX_KERNEL_STACK_BYTES / sizeof(uint64_t);
    g_autofree uint64_t *stack = g_malloc(MAX_KERNEL_STACK_BYTES);
    for (size_t offset = 8; offset < 256; offset += 8) {
        const uint64_t base = word_at(self->thread.bytes, offset);
        if (!is_kernel_pointer(base) || base % 4096)
            continue;
        bc_kernel_memory_read(self->memory, base, stack, MAX_KERNEL_STACK_BYTES);
        for (size_t i = 0; i + BC_MAX_PT_WORDS <= n_words; i++) {
            if (is_marked_pt_regs(stack + i)) {
                self->layout->bpf.task_stack = offset;
                self->layout->bpf.stack_user_regs = i * sizeof(uint64_t);
                return true;
            }
        }
    }
    return false;
}

static bool shows_leader_asleep(Search *self, size_t offset)
{
    const uint8_t interruptible = 1;
    self->layout->bpf.task_state = offset;
    return u32_at(self->leader.bytes, offset) == 0 && u32_at(self->thread.bytes, offset) == 0 &&
           (uint8_t)bc_kernel_memory_u32(self->memory, self->leader.address + offset) ==
               interruptible;
}

/* The leader is about to sleep, waiting for us. Its state precedes its stack, directly or, in older
 * real-time kernels, with a saved state between. */
static bool find_state(Search *self)
{
    const size_t stack = self->layout->bpf.task_stack;
    for (int tries = 0; tries < 20000; tries++) {
        if (shows_leader_asleep(self, stack - 8) ||
            (tries > 200 && stack >= 16 && shows_leader_asleep(self, stack - 16)))
            return true;
        g_usleep(100);
    }
    return false;
}

static bool find_comm(Search *self)
{
    const uint8_t *name =
        memmem(self->thread.bytes, TASK_BYTES, SPECIMEN_NAME, sizeof SPECIMEN_NAME);
    self->layout->bpf.task_comm = name ? name - self->thread.bytes : 0;
    return name;
}

static bool find_signal_stack(Search *self)
{
    const uint64_t fields[] = {(uintptr_t)self->signal_stack, sizeof self->signal_stack};
    const uint8_t *found = memmem(self->thread.bytes, TASK_BYTES, fields, sizeof fields);
    self->layout->bpf.task_signal_stack = found ? found - self->thread.bytes : 0;
    return found;
}

static bool find_host_ids(Search *self, uint32_t tid, uint32_t pid)
{
    for (size_t offset = 0; offset + FAMILY_BYTES < TASK_BYTES; offset += 4) {
        if (word_at(self->thread.bytes, offset) == (tid | (uint64_t)pid << 32) &&
            word_at(self->leader.bytes, offset) == (pid | (uint64_t)pid << 32)) {
            self->layout->bpf.task_pid = offset;
            return true;
        }
    }
    return false;
}

/* A struct pid has a number for each level of namespace: the host's first, and ours last. */
static bool try_pid_field(Search *self, size_t offset)
{
    enum {
        PID_BYTES = MAX_PID_NUMBERS_OFFSET + (MAX_PID_LEVEL + 1) * sizeof(struct bc_upid)
    };
    uint8_t thread[PID_BYTES], leader[PID_BYTES];
    bc_kernel_memory_read(self->memory, word_at(self->thread.bytes, offset), thread, PID_BYTES);
    bc_kernel_memory_read(self->memory, word_at(self->leader.bytes, offset), leader, PID_BYTES);
    const uint32_t level = u32_at(thread, BC_PID_LEVEL_OFFSET);

    for (size_t numbers = 8; level <= MAX_PID_LEVEL && numbers < MAX_PID_NUMBERS_OFFSET;
         numbers += 8) {
        const size_t ours = numbers + level * sizeof(struct bc_upid);
        const uint64_t pid_namespace = word_at(thread, ours + 8);
        if (u32_at(thread, ours) == self->thread.tid && u32_at(leader, ours) == self->leader.tid &&
            is_kernel_pointer(pid_namespace) && word_at(leader, ours + 8) == pid_namespace &&
            find_host_ids(self, u32_at(thread, numbers), u32_at(leader, numbers)) &&
            offset - self->layout->bpf.task_pid < FAMILY_BYTES) {
            self->layout->bpf.task_thread_pid = offset;
            self->layout->bpf.pid_numbers = numbers;
            self->layout->bpf.namespace_level = level;
            self->layout->bpf.namespace_address = pid_namespace;
            return true;
        }
    }
    return false;
}

static bool find_ids(Search *self)
{
    for (size_t offset = 0; offset < TASK_BYTES; offset += 8) {
        const uint64_t in_thread = word_at(self->thread.bytes, offset);
        const uint64_t in_leader = word_at(self->leader.bytes, offset);
        if (is_kernel_pointer(in_thread) && is_kernel_pointer(in_leader) &&
            in_thread != in_leader && try_pid_field(self, offset))
            return true;
    }
    return false;
}

static size_t family_start(const Search *self)
{
    return (self->layout->bpf.task_pid + 8 + 7) & ~(size_t)7;
}

static bool find_group_leader(Search *self)
{
    for (size_t offset = family_start(self); offset < self->layout->bpf.task_thread_pid;
         offset += 8) {
        if (word_at(self->thread.bytes, offset) == self->leader.address &&
            word_at(self->leader.bytes, offset) == self->leader.address) {
            self->layout->bpf.task_group_leader = offset;
            return true;
        }
    }
    return false;
}

/* Returns 0 where the node is in no list, or the list changed as it was read. */
static uint64_t next_in_list(BcKernelMemory *memory, uint64_t task, size_t offset)
{
    const uint64_t next = bc_kernel_memory_u64(memory, task + offset);
    return is_kernel_pointer(next) && next != task + offset ? next - offset : 0;
}

static uint32_t host_tid(const BcKernelLayout *layout, BcKernelMemory *memory, uint64_t task)
{
    return bc_kernel_memory_u32(memory, task + layout->bpf.task_pid);
}

/* The newest thread follows the others, or its list's head. */
static void find_thread_list(Search *self)
{
    const size_t start = self->layout->bpf.task_thread_pid;
    for (size_t offset = start; offset < start + FAMILY_BYTES / 2; offset += 8) {
        uint64_t task = self->leader.address;
        for (int steps = 0; task && steps < 16; steps++) {
            task = next_in_list(self->memory, task, offset);
            if (task == self->thread.address) {
                self->layout->task_threads = offset;
                return;
            }
        }
    }
}

/* We started recently, so the list soon comes round to the first idle task and then to init. */
static void find_process_list(Search *self)
{
    const BcKernelLayout *layout = self->layout;
    for (size_t offset = layout->bpf.task_pid & ~7U; offset; offset -= 8) {
        const uint64_t next = word_at(self->leader.bytes, offset);
        const uint64_t previous = word_at(self->leader.bytes, offset + 8);
        uint64_t task =
            is_kernel_pointer(next) && is_kernel_pointer(previous) ? self->leader.address : 0;
        while (task) {
            task = next_in_list(self->memory, task, offset);
            if (task == self->leader.address ||
                bc_kernel_memory_u64(self->memory, task + layout->bpf.task_group_leader) != task)
                break;
            if (task && host_tid(layout, self->memory, task) == 1) {
                self->layout->task_processes = offset;
                return;
            }
        }
    }
}

static void *search_from_thread(void *data)
{
    Search *self = data;
    prctl(PR_SET_NAME, SPECIMEN_NAME);
    stack_t old_signal_stack;
    sigaltstack(&(stack_t){self->signal_stack, 0, sizeof self->signal_stack}, &old_signal_stack);
    take_specimen(self->memory, &self->thread);
    sigaltstack(&old_signal_stack, NULL);

    if (!find_comm(self)) {
        self->missing = "name";
    } else if (!find_stack(self) || !find_signal_stack(self)) {
        self->missing = "stacks";
    } else if (!find_state(self)) {
        self->missing = "state";
    } else if (!find_ids(self) || !find_group_leader(self)) {
        self->missing = "ids";
    } else {
        find_thread_list(self);
        find_process_list(self);
    }
    return NULL;
}

bool bc_kernel_layout_find(BcKernelMemory *memory, BcKernelLayout *layout, GError **error)
{
    g_autofree Search *search = g_new0(Search, 1);
    search->memory = memory;
    search->layout = layout;
    take_specimen(memory, &search->leader);
    *layout = (BcKernelLayout){.own_task = search->leader.address};
    g_thread_join(g_thread_new("bc-layout", search_from_thread, search));

    return !search->missing ||
           bc_refuse(error, BC_CALL_BPF_KERNEL, ENOTSUP,
                     "cannot find a task's %s in this kernel's memory", search->missing);
}

static void add_task(const BcKernelLayout *self, BcKernelMemory *memory, uint64_t task,
                     GHashTable *tasks)
{
    const uint64_t pid = bc_kernel_memory_u64(memory, task + self->bpf.task_thread_pid);
    struct bc_upid ours;
    bc_kernel_memory_read(memory,
                          pid + self->bpf.pid_numbers + self->bpf.namespace_level * sizeof ours,
                          &ours, sizeof ours);
    if (ours.namespace_address == self->bpf.namespace_address &&
        bc_kernel_memory_u32(memory, pid + BC_PID_LEVEL_OFFSET) >= self->bpf.namespace_level)
        g_hash_table_insert(tasks, GUINT_TO_POINTER(ours.number), GSIZE_TO_POINTER(task));
}

void bc_kernel_layout_list_tasks(const BcKernelLayout *self, BcKernelMemory *memory,
                                 GHashTable *tasks)
{
    if (!self->task_processes || !self->task_threads)
        return;
    int steps = 0;
    uint64_t leader = self->own_task;
    while ((leader = next_in_list(memory, leader, self->task_processes)) &&
           leader != self->own_task && steps++ < MAX_LIST_STEPS) {
        uint64_t task = leader;
        do {
            /* The list's head is no task. */
            if (bc_kernel_memory_u64(memory, task + self->bpf.task_group_leader) == leader)
                add_task(self, memory, task, tasks);
            task = next_in_list(memory, task, self->task_threads);
        } while (task && task != leader && steps++ < MAX_LIST_STEPS);
    }
}
