#include "target/sources/bpf/kernel-memory.h"

#include "common/base/span.h"
#include "kernel-bpf/peek.h"
#include "kernel-bpf/peek.skel.h"
#include "target/sources/bpf/bpf-errors.h"

#include <linux/if_ether.h>
#include <sys/syscall.h>
#include <unistd.h>

struct BcKernelMemory {
    struct peek_bpf *skeleton;
    struct bc_peek *peek;
};

static bool run(BcKernelMemory *self, uint64_t address, size_t bytes)
{
    const uint8_t packet[ETH_HLEN] = {0};
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.test.prog_fd = bpf_program__fd(self->skeleton->progs.bc_peek_kernel);
    attr.test.data_in = (uintptr_t)packet;
    attr.test.data_size_in = sizeof packet;
    self->peek->address = address;
    self->peek->bytes = bytes;
    return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof attr, BC_KERNEL_MEMORY_MARK,
                   BC_KERNEL_MEMORY_MARK + 1, BC_KERNEL_MEMORY_MARK + 2) == 0;
}

BcKernelMemory *bc_kernel_memory_new(GError **error)
{
    g_autoptr(BcKernelMemory) self = g_new0(BcKernelMemory, 1);
    self->skeleton = peek_bpf__open_and_load();
    if (self->skeleton)
        self->peek = &self->skeleton->bss->peek;
    if (!self->skeleton || !run(self, 0, 0)) {
        bc_bpf_errors_fail(error, errno, "load a BPF program");
        return NULL;
    }
    return g_steal_pointer(&self);
}

void bc_kernel_memory_free(BcKernelMemory *self)
{
    peek_bpf__destroy(self->skeleton);
    g_free(self);
}

bool bc_kernel_memory_read(BcKernelMemory *self, uint64_t address, void *buffer, size_t bytes)
{
    bool whole = true;
    for (size_t done = 0, part; done < bytes; done += part) {
        part = MIN(bytes - done, BC_PEEK_MAX_BYTES - (address + done) % BC_PEEK_MAX_BYTES);
        if (run(self, address + done, part) && self->peek->result == 0) {
            memcpy((uint8_t *)buffer + done, self->peek->data, part);
        } else {
            memset((uint8_t *)buffer + done, 0, part);
            whole = false;
        }
    }
    return whole;
}

uint64_t bc_kernel_memory_u64(BcKernelMemory *self, uint64_t address)
{
    uint64_t value;
    bc_kernel_memory_read(self, address, &value, sizeof value);
    return value;
}

uint32_t bc_kernel_memory_u32(BcKernelMemory *self, uint64_t address)
{
    uint32_t value;
    bc_kernel_memory_read(self, address, &value, sizeof value);
    return value;
}

uint64_t bc_kernel_memory_current_task(BcKernelMemory *self)
{
    return run(self, 0, 0) ? self->peek->current_task : 0;
}

int64_t bc_kernel_memory_clock_offset_ns(BcKernelMemory *self)
{
    const int64_t before_ns = g_get_monotonic_time() * BC_NS_PER_US;
    if (!run(self, 0, 0))
        return 0;
    const int64_t after_ns = (g_get_monotonic_time() + 1) * BC_NS_PER_US;
    const int64_t kernel_ns = (int64_t)self->peek->time_ns;

    /* Rounded down, since the stream must never be told that it is complete too far. */
    return kernel_ns >= before_ns && kernel_ns <= after_ns ? 0 : kernel_ns - after_ns;
}
