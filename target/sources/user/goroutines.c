#include "target/sources/user/goroutines.h"

#include "kernel-bpf/go-threads.h"
#include "target/subject/memory.h"
#include "target/unwind/arch.h"

#include <string.h>

#define PAGE_BYTES 4096
#define MAX_CANDIDATES 64

/* The note's type and owner. */
#define GO_NOTE "\4\0\0\0Go\0\0"

typedef struct {
    uint32_t tid;
    uint8_t *pieces;
    size_t bytes;
    size_t room_bytes;
} Copy;

bool bc_goroutines_are_in_file(uint32_t tid, uint64_t address)
{
    uint8_t head[PAGE_BYTES];
    const ssize_t bytes = bc_memory_read(tid, address, head, sizeof head);
    return bytes > 0 && memmem(head, bytes, GO_NOTE, sizeof GO_NOTE - 1);
}

static const uint8_t *find_copied(const Copy *self, uint64_t start, uint64_t end)
{
    for (size_t at = 0; at < self->bytes;) {
        const BcStackPiece *piece = (const BcStackPiece *)(self->pieces + at);
        const uint64_t into = start - piece->address;
        if (into < piece->bytes && end - start <= piece->bytes - into)
            return piece->data + into;
        at += bc_stack_piece_size(piece->bytes);
    }
    return NULL;
}

static void add_piece(Copy *self, uint64_t start, uint64_t end)
{
    const size_t room_bytes = self->room_bytes - self->bytes;
    if (start >= end || room_bytes <= sizeof(BcStackPiece) || find_copied(self, start, end))
        return;
    BcStackPiece *piece = (BcStackPiece *)(self->pieces + self->bytes);
    const ssize_t bytes = bc_memory_read(self->tid, start, piece->data,
                                         MIN(end - start, (room_bytes - sizeof *piece) / 8 * 8));
    if (bytes > 0) {
        *piece = (BcStackPiece){start, bytes};
        self->bytes += bc_stack_piece_size(bytes);
    }
}

/* A read costs a system call, so the first in a record brings all of it. */
static bool read_word(void *data, uint64_t address, uint64_t *word)
{
    Copy *self = data;
    const uint64_t end = address + sizeof *word;
    if (!find_copied(self, address, end))
        add_piece(self, address - MIN(address % PAGE_BYTES, BC_GO_G_M), address + BC_GO_M_BYTES);
    const uint8_t *copied = find_copied(self, address, end);
    if (copied)
        memcpy(word, copied, sizeof *word);
    return copied;
}

static bool try_g(Copy *self, uint64_t g, uint64_t sp, struct bc_go_thread *thread)
{
    if (bc_go_find_thread(read_word, self, g, sp, thread))
        return true;
    self->bytes = 0;
    return false;
}

static bool find_thread(Copy *self, const BcTakenStack *stack, uint64_t sp,
                        struct bc_go_thread *thread)
{
    const BcArch *arch = bc_arch_native();
    uint64_t words[2];
    if (bc_registers_get(stack->registers, arch->go_g, words) && try_g(self, words[0], sp, thread))
        return true;
    for (size_t at = 0, tried = 0; at + sizeof words <= stack->copy_bytes && tried < MAX_CANDIDATES;
         at += sizeof *words) {
        memcpy(words, (const uint8_t *)stack->copy + at, sizeof words);
        const uint64_t g =
            bc_go_candidate(bc_go_c_call_of(words[0], words[1], arch->has_link_register), at);
        if (g && try_g(self, g, sp, thread))
            return true;
        tried += g != 0;
    }
    return false;
}

size_t bc_goroutines_copy(uint32_t tid, const BcTakenStack *stack, void *pieces, size_t room_bytes)
{
    Copy copy = {tid, pieces, 0, room_bytes};
    const uint64_t sp = stack->registers->values[bc_arch_native()->sp];
    struct bc_go_thread thread;
    if (!find_thread(&copy, stack, sp, &thread))
        return 0;
    for (enum bc_go_part part = 0; part < BC_GO_N_PARTS; part++) {
        const struct bc_go_range range = bc_go_part_range(&thread, sp, part);
        add_piece(&copy, range.start, range.end);
    }
    return copy.bytes;
}
