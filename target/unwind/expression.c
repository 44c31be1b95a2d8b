#include "target/unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 8
#define CONSTANT 0xfe

/* base + offset, or with `loaded`, *(base + offset) + addend. */
typedef struct {
    uint8_t base;
    bool loaded;
    uint64_t offset;
    uint64_t addend;
} Term;

typedef struct {
    const BcArch *arch;
    uint64_t pc;
    bool used_pc;
    bool is_location;
    Term terms[MAX_DEPTH];
    size_t depth;
} Machine;

static bool push(Machine *self, uint8_t base, uint64_t offset)
{
    if (self->depth == MAX_DEPTH)
        return false;
    self->terms[self->depth++] = (Term){.base = base, .offset = offset};
    return true;
}

static bool push_register(Machine *self, uint64_t number, uint64_t offset)
{
    if (number == self->arch->return_address && !self->arch->has_link_register) {
        self->used_pc = true;
        return push(self, CONSTANT, self->pc + offset);
    }
    return number < self->arch->n_registers && push(self, number, offset);
}

static bool add(Machine *self, uint64_t constant)
{
    if (!self->depth)
        return false;
    Term *top = &self->terms[self->depth - 1];
    *(top->loaded ? &top->addend : &top->offset) += constant;
    return true;
}

static bool load(Machine *self)
{
    if (!self->depth || self->terms[self->depth - 1].loaded)
        return false;
    self->terms[self->depth - 1].loaded = true;
    return true;
}

static bool apply_binary(Machine *self, uint8_t atom)
{
    if (self->depth < 2)
        return false;
    const Term right = self->terms[--self->depth];
    Term *left = &self->terms[self->depth - 1];
    if (right.base != CONSTANT || right.loaded)
        return false;
    if (atom == DW_OP_plus || atom == DW_OP_minus)
        return add(self, atom == DW_OP_plus ? right.offset : -right.offset);
    if (left->base != CONSTANT || left->loaded)
        return false;

    if (atom == DW_OP_and)
        left->offset &= right.offset;
    else if (atom == DW_OP_shl)
        left->offset <<= right.offset % 64;
    else
        left->offset = (int64_t)left->offset >= (int64_t)right.offset;
    return true;
}

static bool apply(Machine *self, const Dwarf_Op *op)
{
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(self, CONSTANT, op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(self, CONSTANT, op->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(self, op->atom - DW_OP_breg0, op->number);
    case DW_OP_bregx:
        return push_register(self, op->number, op->number2);
    case DW_OP_regx:
        self->is_location = false;
        return push_register(self, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push(self, BC_BASE_CFA, 0);
    case DW_OP_plus_uconst:
        return add(self, op->number);
    case DW_OP_deref:
        return load(self);
    case DW_OP_stack_value:
        self->is_location = false;
        return true;
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_and:
    case DW_OP_shl:
    case DW_OP_ge:
        return apply_binary(self, op->atom);
    default:
        return false;
    }
}

static bool fits(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

bool bc_expression_reduce(const BcArch *arch, uint64_t pc, const Dwarf_Op *ops, size_t n_ops,
                          bool is_location, BcReduced *reduced)
{
    Machine machine = {.arch = arch, .pc = pc, .is_location = is_location};
    for (size_t i = 0; i < n_ops; i++)
        if (!apply(&machine, &ops[i]))
            return false;
    if (!machine.depth || (machine.is_location && !load(&machine)))
        return false;

    const Term result = machine.terms[machine.depth - 1];
    *reduced = (BcReduced){
        .location = {.base = result.base, .load = result.loaded, .offset = (int32_t)result.offset},
        .addend = (int32_t)result.addend,
        .depends_on_pc = machine.used_pc,
    };
    return result.base != CONSTANT && fits(result.offset) && fits(result.addend);
}
