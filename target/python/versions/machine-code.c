#include "target/python/versions/machine-code.h"

#include "common/symbols/function-extents.h"

#include <string.h>

#define MAX_SEGMENTS 8
#define MAX_PARTS 16
#define MAX_TAIL_CALLS 256
#define MAX_SLOTS 16
#define MAX_CALLS 4096
#define MAX_FUNCTION_BYTES (1u << 20)
#define MAX_STUB_BYTES 24

#define X86_CALL 0xe8
#define X86_CALL_THROUGH 0x15 /* after 0xff */

typedef struct {
    uint64_t address;
    uint64_t bytes;
    uint8_t *code;
} Segment;

struct BcMachineCode {
    uint16_t machine;
    Segment segments[MAX_SEGMENTS];
    size_t n_segments;
    BcRangeIndex *extents;
};

BcMachineCode *bc_machine_code_load(BcElfFile *file)
{
    g_autoptr(BcMachineCode) self = g_new0(BcMachineCode, 1);
    self->machine = bc_elf_file_header(file)->e_machine;
    uint64_t left_bytes = MIN(BC_ELF_MAX_SECTION_BYTES, bc_elf_file_bytes(file));
    const GElf_Phdr *header;
    for (size_t i = 0; (header = bc_elf_file_segment(file, i)); i++) {
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X) || header->p_filesz == 0)
            continue;
        if (self->n_segments == MAX_SEGMENTS || header->p_filesz > left_bytes)
            return NULL;
        left_bytes -= header->p_filesz;
        Segment *segment = &self->segments[self->n_segments++];
        *segment = (Segment){header->p_vaddr, header->p_filesz, g_malloc(header->p_filesz)};
        if (!bc_elf_file_read(file, header->p_offset, segment->code, segment->bytes))
            return NULL;
    }
    self->extents = bc_function_extents_load(file);
    return g_steal_pointer(&self);
}

void bc_machine_code_free(BcMachineCode *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->n_segments; i++)
        g_free(self->segments[i].code);
    bc_range_index_free(self->extents);
    g_free(self);
}

const BcRange *bc_machine_code_extent(const BcMachineCode *self, uint64_t address)
{
    return bc_range_index_find(self->extents, address);
}

BcInstructions bc_machine_code_walk(const BcMachineCode *self, uint64_t address, uint64_t bytes)
{
    BcInstructions walk = {.machine = self->machine, .address = address};
    for (size_t i = 0; i < self->n_segments; i++) {
        const Segment *segment = &self->segments[i];
        uint64_t into = address - segment->address;
        if (into < segment->bytes) {
            walk.code = segment->code + into;
            walk.bytes = MIN(MIN(bytes, MAX_FUNCTION_BYTES), segment->bytes - into);
        }
    }
    return walk;
}

static const BcRange *range_holding(const GArray *ranges, uint64_t address)
{
    for (unsigned i = 0; i < ranges->len; i++) {
        if (bc_range_holds(&g_array_index(ranges, BcRange, i), address))
            return &g_array_index(ranges, BcRange, i);
    }
    return NULL;
}

static bool jumps_into(const BcMachineCode *self, const BcRange *from, const GArray *parts)
{
    BcInstructions walk = bc_machine_code_walk(self, from->start, from->bytes);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        const BcRange *part =
            step.kind == BC_INSTRUCTION_JUMP ? range_holding(parts, step.target) : NULL;
        if (part && step.target != part->start)
            return true;
    }
    return false;
}

/* The PLT has one extent for all its stubs, so a tail call of an import lands inside that. */
static uint64_t slot_of_stub(const BcMachineCode *self, uint64_t address)
{
    BcInstructions walk = bc_machine_code_walk(self, address, MAX_STUB_BYTES);
    for (BcInstruction step; bc_instructions_next(&walk, &step);) {
        if (step.kind != BC_INSTRUCTION_ADDRESS && step.kind != BC_INSTRUCTION_LOAD)
            return step.kind == BC_INSTRUCTION_JUMP_THROUGH ? step.target : 0;
    }
    return 0;
}

/* A tail call goes to a function's start, and never comes back. */
static void add_parts_reached(const BcMachineCode *self, BcRange from, GArray *parts,
                              GArray *tail_calls)
{
    BcInstructions walk = bc_machine_code_walk(self, from.start, from.bytes);
    for (BcInstruction step; parts->len < MAX_PARTS && bc_instructions_next(&walk, &step);) {
        if (step.kind != BC_INSTRUCTION_JUMP || range_holding(parts, step.target))
            continue;
        const BcRange *other = bc_machine_code_extent(self, step.target);
        if (!other || slot_of_stub(self, step.target))
            continue;
        if (step.target != other->start) {
            g_array_append_val(parts, *other);
        } else if (tail_calls->len < MAX_TAIL_CALLS && !range_holding(tail_calls, step.target)) {
            GArray *list = jumps_into(self, other, parts) ? parts : tail_calls;
            g_array_append_val(list, *other);
        }
    }
}

GArray *bc_machine_code_parts(const BcMachineCode *self, BcRange function)
{
    GArray *parts = g_array_new(false, false, sizeof(BcRange));
    g_autoptr(GArray) tail_calls = g_array_new(false, false, sizeof(BcRange));
    g_array_append_val(parts, function);
    for (unsigned i = 0; i < parts->len; i++)
        add_parts_reached(self, g_array_index(parts, BcRange, i), parts, tail_calls);
    return parts;
}

static bool calls_slot(const BcMachineCode *self, const BcInstruction *step, const GArray *slots)
{
    if (step->kind != BC_INSTRUCTION_CALL && step->kind != BC_INSTRUCTION_CALL_THROUGH)
        return false;
    uint64_t slot =
        step->kind == BC_INSTRUCTION_CALL ? slot_of_stub(self, step->target) : step->target;
    for (unsigned i = 0; slot && i < MIN(slots->len, MAX_SLOTS); i++) {
        if (g_array_index(slots, uint64_t, i) == slot)
            return true;
    }
    return false;
}

GArray *bc_machine_code_calls(const BcMachineCode *self, const GArray *slots)
{
    GArray *calls = g_array_new(false, false, sizeof(BcInstruction));
    for (const BcRange *f = bc_range_index_floor(self->extents, UINT64_MAX); f;
         f = bc_range_index_floor(self->extents, f->start - 1)) {
        BcInstructions walk = bc_machine_code_walk(self, f->start, f->bytes);
        for (BcInstruction step; calls->len < MAX_CALLS && bc_instructions_next(&walk, &step);) {
            if (calls_slot(self, &step, slots))
                g_array_append_val(calls, step);
        }
    }
    return calls;
}
