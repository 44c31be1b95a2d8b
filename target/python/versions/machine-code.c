#include "target/python/versions/machine-code.h"

#include "common/symbols/function-extents.h"
#include "target/unwind/cfi.h"

#define MAX_SEGMENTS 8
#define MAX_PARTS 16
#define MAX_STUBS 32
#define MAX_CALLS 65536
#define MAX_FUNCTION_BYTES (1u << 20)
#define MAX_STUB_BYTES 24
#define MAX_STUB_PRELUDE_BYTES 12

typedef struct {
    uint64_t address;
    uint64_t bytes;
    uint8_t *code;
} Segment;

struct BcMachineCode {
    const BcArch *arch;
    BcCfi *cfi;
    Segment segments[MAX_SEGMENTS];
    size_t n_segments;
    BcRangeIndex *extents;
};

BcMachineCode *bc_machine_code_load(BcBinary *binary)
{
    BcElfFile *file = bc_binary_file(binary);
    g_autoptr(BcMachineCode) self = g_new0(BcMachineCode, 1);
    self->arch =
        bc_elf_file_header(file)->e_machine == EM_AARCH64 ? &bc_arch_arm64 : &bc_arch_x86_64;
    self->cfi = bc_cfi_new(binary, self->arch, false);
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
    bc_cfi_free(self->cfi);
    bc_range_index_free(self->extents);
    g_free(self);
}

const BcRange *bc_machine_code_extent(const BcMachineCode *self, uint64_t address)
{
    return bc_range_index_find(self->extents, address);
}

BcInstructions bc_machine_code_walk(const BcMachineCode *self, uint64_t address, uint64_t bytes)
{
    BcInstructions walk = {.machine = self->arch->elf_machine, .address = address};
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

/* A function starts with an empty frame, and a part with that of its function. */
static bool starts_with_frame(const BcMachineCode *self, const BcRange *extent)
{
    BcRule rule = bc_cfi_rule_at(self->cfi, extent->start, true);
    int32_t empty_bytes = self->arch->has_link_register ? 0 : sizeof(uint64_t);
    return rule.kind == BC_RULE_CALL &&
           (rule.cfa.base != self->arch->sp || rule.cfa.offset != empty_bytes);
}

static void add_parts_reached(const BcMachineCode *self, BcRange from, GArray *parts)
{
    BcInstructions walk = bc_machine_code_walk(self, from.start, from.bytes);
    for (BcInstruction step; parts->len < MAX_PARTS && bc_instructions_next(&walk, &step);) {
        if (step.kind != BC_INSTRUCTION_JUMP || range_holding(parts, step.target))
            continue;
        const BcRange *other = bc_machine_code_extent(self, step.target);
        if (other && !slot_of_stub(self, step.target) &&
            (step.target != other->start || starts_with_frame(self, other)))
            g_array_append_val(parts, *other);
    }
}

GArray *bc_machine_code_parts(const BcMachineCode *self, BcRange function)
{
    GArray *parts = g_array_new(false, false, sizeof(BcRange));
    g_array_append_val(parts, function);
    for (unsigned i = 0; i < parts->len; i++)
        add_parts_reached(self, g_array_index(parts, BcRange, i), parts);
    return parts;
}

static BcInstructions walk_segment(const BcMachineCode *self, const Segment *segment)
{
    return (BcInstructions){.machine = self->arch->elf_machine,
                            .code = segment->code,
                            .bytes = segment->bytes,
                            .address = segment->address};
}

/* A stub starts a little before it uses its slot. A false start does no harm: nothing calls it. */
static GArray *stubs_among(const BcMachineCode *self, const GArray *places, const GArray *slots)
{
    GArray *stubs = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < places->len && stubs->len < MAX_STUBS; i++) {
        uint64_t place = g_array_index(places, uint64_t, i);
        for (uint64_t back = place % 4; back <= MAX_STUB_PRELUDE_BYTES; back += 4) {
            uint64_t start = place - back;
            if (bc_instructions_is_target(slots, slot_of_stub(self, start)))
                g_array_append_val(stubs, start);
        }
    }
    return stubs;
}

static void add_calls(const BcMachineCode *self, const BcRange *function, const GArray *slots,
                      const GArray *stubs, GArray *calls)
{
    BcInstructions walk = bc_machine_code_walk(self, function->start, function->bytes);
    for (BcInstruction step; calls->len < MAX_CALLS && bc_instructions_next(&walk, &step);) {
        if (step.kind == BC_INSTRUCTION_CALL && bc_instructions_is_target(stubs, step.target))
            step.target = slot_of_stub(self, step.target);
        else if (step.kind != BC_INSTRUCTION_CALL_THROUGH)
            continue;
        if (bc_instructions_is_target(slots, step.target))
            g_array_append_val(calls, step);
    }
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

GArray *bc_machine_code_calls(const BcMachineCode *self, const GArray *slots)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < self->n_segments; i++) {
        BcInstructions all = walk_segment(self, &self->segments[i]);
        bc_instructions_skim_for_slots(&all, slots, places);
    }
    g_autoptr(GArray) stubs = stubs_among(self, places, slots);
    for (size_t i = 0; stubs->len > 0 && i < self->n_segments; i++) {
        BcInstructions all = walk_segment(self, &self->segments[i]);
        bc_instructions_skim_for_calls(&all, stubs, places);
    }
    g_array_sort(places, compare_addresses);

    GArray *calls = g_array_new(false, false, sizeof(BcInstruction));
    uint64_t walked_until = 0;
    for (unsigned i = 0; i < places->len; i++) {
        const BcRange *function = bc_machine_code_extent(self, g_array_index(places, uint64_t, i));
        if (function && function->start >= walked_until) {
            add_calls(self, function, slots, stubs, calls);
            walked_until = function->start + function->bytes;
        }
    }
    return calls;
}
