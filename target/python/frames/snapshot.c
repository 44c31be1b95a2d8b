#include "target/python/frames/snapshot.h"

#include "target/subject/memory.h"

#include <string.h>

/* It divides any page, so a block can be read entirely or not at all. */
#define BLOCK_BYTES 1024
#define MAX_BLOCKS 1024 /* as many as one call takes */
#define N_SLOTS (2 * MAX_BLOCKS)

typedef struct {
    uint64_t snapshot_number; /* the slot is empty unless it is the current one */
    uint64_t address;
    uint32_t index;
    bool is_used;
} Slot;

struct BcSnapshot {
    uint64_t number;
    pid_t tid;
    GArray *used;
    uint32_t n_blocks;
    Slot slots[N_SLOTS];
    struct iovec wanted[MAX_BLOCKS];
    uint8_t blocks[MAX_BLOCKS][BLOCK_BYTES];
};

BcSnapshot *bc_snapshot_new(void)
{
    return g_new0(BcSnapshot, 1);
}

void bc_snapshot_free(BcSnapshot *self)
{
    g_free(self);
}

/* The block's slot, or the empty one where it belongs. */
static Slot *slot_of(BcSnapshot *self, uint64_t address)
{
    size_t i = (address * UINT64_C(0x9e3779b97f4a7c15) >> 40) % N_SLOTS;
    while (self->slots[i].snapshot_number == self->number && self->slots[i].address != address)
        i = (i + 1) % N_SLOTS;
    return &self->slots[i];
}

/* It stops at the first that cannot be read. */
static void fetch(BcSnapshot *self, const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        self->wanted[i] = (struct iovec){(void *)addresses[i], BLOCK_BYTES};
    const ssize_t bytes =
        bc_memory_gather(self->tid, self->wanted, count, self->blocks[self->n_blocks]);
    for (ssize_t i = 0; i < bytes / BLOCK_BYTES; i++)
        *slot_of(self, addresses[i]) = (Slot){self->number, addresses[i], self->n_blocks++, false};
}

void bc_snapshot_begin(BcSnapshot *self, uint32_t tid, GArray *blocks)
{
    self->number++;
    self->tid = (pid_t)tid;
    self->used = blocks;
    self->n_blocks = 0;
    if (blocks->len)
        fetch(self, (const uint64_t *)blocks->data, MIN(blocks->len, MAX_BLOCKS));
    g_array_set_size(blocks, 0);
}

/* NULL where it cannot be read, or there is no room for it. */
static const uint8_t *block_at(BcSnapshot *self, uint64_t address)
{
    Slot *slot = slot_of(self, address);
    if (slot->snapshot_number != self->number && self->n_blocks < MAX_BLOCKS)
        fetch(self, &address, 1);
    if (slot->snapshot_number != self->number)
        return NULL;
    if (!slot->is_used)
        g_array_append_val(self->used, address);
    slot->is_used = true;
    return self->blocks[slot->index];
}

static bool read_directly(const BcSnapshot *self, void *to, size_t bytes, uint64_t address)
{
    return bc_memory_read(self->tid, address, to, bytes) == (ssize_t)bytes;
}

bool bc_snapshot_read(BcSnapshot *self, void *to, size_t bytes, uint64_t address)
{
    if (bytes > BLOCK_BYTES)
        return read_directly(self, to, bytes, address);
    while (bytes) {
        const size_t offset = address % BLOCK_BYTES;
        const size_t part_bytes = MIN(bytes, BLOCK_BYTES - offset);
        const uint8_t *block = block_at(self, address - offset);
        if (!block)
            return self->n_blocks == MAX_BLOCKS && read_directly(self, to, bytes, address);
        to = mempcpy(to, block + offset, part_bytes);
        address += part_bytes;
        bytes -= part_bytes;
    }
    return true;
}
