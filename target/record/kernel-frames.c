#include "target/record/kernel-frames.h"

#include <string.h>

/* A frame that is known only by name has this offset, plus its place in `names`. */
#define NAMED_OFFSETS (UINT64_C(1) << 62)

/* Tracepoint glue and an interrupt's entry are never deeper than this. */
#define MAX_MACHINERY_FRAMES 32

struct BcKernelFrames {
    BcCatalog *catalog;
    BcKernelSymbols *symbols;
    uint32_t module;
    GPtrArray *names;
    GHashTable *places; /* in `names`, plus one */
};

void bc_kernel_symbols_read(BcKernelSymbols *self, const char *path)
{
    *self = (BcKernelSymbols){.text_start = bc_kallsyms_text_start(path)};
    self->kallsyms = bc_kallsyms_load(path, &self->error);
}

void bc_kernel_symbols_clear(BcKernelSymbols *self)
{
    g_clear_pointer(&self->kallsyms, bc_kallsyms_free);
    g_clear_error(&self->error);
}

BcKernelFrames *bc_kernel_frames_new(BcCatalog *catalog, BcKernelSymbols *symbols)
{
    BcKernelFrames *self = g_new0(BcKernelFrames, 1);
    self->catalog = catalog;
    self->symbols = symbols;
    self->module = bc_catalog_put_module(
        catalog, &(BcModuleRow){.kind = BC_MODULE_KERNEL, .path = "[kernel]"});
    self->names = g_ptr_array_new_with_free_func(g_free);
    self->places = g_hash_table_new(g_str_hash, g_str_equal);
    return self;
}

void bc_kernel_frames_free(BcKernelFrames *self)
{
    g_hash_table_unref(self->places);
    g_ptr_array_unref(self->names);
    g_free(self);
}

static bool look_up(BcKernelFrames *self, uint64_t address, BcSymbol *symbol)
{
    return self->symbols->kallsyms && bc_kallsyms_lookup(self->symbols->kallsyms, address, symbol);
}

/* Returns `count` where it is not there. */
static size_t find_function(BcKernelFrames *self, const uint64_t *addresses, size_t count,
                            const char *name)
{
    for (size_t i = 0; name && i < MIN(count, MAX_MACHINERY_FRAMES); i++) {
        BcSymbol symbol;
        if (look_up(self, addresses[i] - 1, &symbol) &&
            g_strcmp0(symbol.lines[0].function, name) == 0)
            return i;
    }
    return count;
}

bool bc_kernel_frames_hold(BcKernelFrames *self, const uint64_t *addresses, size_t count,
                           const char *function)
{
    return find_function(self, addresses, count, function) < count;
}

bool bc_kernel_frames_may_hold(BcKernelFrames *self, const uint64_t *addresses, size_t count,
                               const char *function)
{
    return !self->symbols->kallsyms || bc_kernel_frames_hold(self, addresses, count, function);
}

static BcFrame named_frame(BcKernelFrames *self, const char *name)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(self->places, name));
    if (!place) {
        g_ptr_array_add(self->names, g_strdup(name));
        place = self->names->len;
        g_hash_table_insert(self->places, self->names->pdata[place - 1], GSIZE_TO_POINTER(place));
    }
    return (BcFrame){self->module, NAMED_OFFSETS + place - 1};
}

size_t bc_kernel_frames_from_addresses(BcKernelFrames *self, const uint64_t *addresses,
                                       size_t count, const char *innermost, BcFrame *frames)
{
    /* Addresses that the kernel hides must not reach a report, so one frame stands for them all. */
    if (count && !self->symbols->kallsyms) {
        *frames = named_frame(self, "[kernel]");
        return 1;
    }
    const size_t found = find_function(self, addresses, count, innermost);
    size_t first = found < count ? found : 0;

    /* On ARM64 a tracepoint's chain has its caller twice. */
    if (found + 1 < count && find_function(self, addresses + found + 1, 1, innermost) == 0)
        first++;
    for (size_t i = first; i < count; i++)
        *frames++ = (BcFrame){self->module, addresses[i] - (i > 0) - self->symbols->text_start};
    return count - first;
}

size_t bc_kernel_frames_from_text(BcKernelFrames *self, char *text, BcFrame *frames, size_t limit)
{
    size_t count = 0;
    /* [<0>] hrtimer_nanosleep+0x7a/0x100 */
    for (char *line; count < limit && (line = strsep(&text, "\n")) && strchr(line, ' ');) {
        char *name = strchr(line, ' ') + 1;
        *strchrnul(name, '+') = '\0';
        frames[count++] = named_frame(self, name);
    }
    return count;
}

bool bc_kernel_frames_name(BcKernelFrames *self, BcFrame frame)
{
    if (frame.module != self->module)
        return false;
    const uint64_t text_start = self->symbols->text_start;
    BcSymbol symbol;
    if (frame.offset - NAMED_OFFSETS < self->names->len) {
        const BcSourceLine line = {self->names->pdata[frame.offset - NAMED_OFFSETS]};
        bc_catalog_add_name(self->catalog, frame, frame.offset, NULL, &line, 1);
    } else if (look_up(self, frame.offset + text_start, &symbol)) {
        bc_catalog_add_name(self->catalog, frame, symbol.function_start - text_start, symbol.owner,
                            symbol.lines, symbol.n_lines);
    }
    return true;
}
