#include "common/symbols/go-names.h"

#include <string.h>

#define MAX_LINES 128

struct BcGoNames {
    const BcGoTable *table;
    BcSourceLine lines[MAX_LINES];
    GPtrArray *shortened; /* the names in the last answer that are not the table's */
};

BcGoNames *bc_go_names_new(const BcGoTable *table)
{
    BcGoNames *self = g_new0(BcGoNames, 1);
    self->table = table;
    self->shortened = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void bc_go_names_free(BcGoNames *self)
{
    g_ptr_array_unref(self->shortened);
    g_free(self);
}

/* A generic function's name spells out the layouts of its types, which can take kilobytes. */
static const char *without_type_arguments(BcGoNames *self, const char *name)
{
    const char *first = strchr(name, '[');
    const char *last = strrchr(name, ']');
    if (!first || !last || last < first)
        return name;
    char *shorter = g_strdup_printf("%.*s[...%s", (int)(first - name), name, last);
    g_ptr_array_add(self->shortened, shorter);
    return shorter;
}

bool bc_go_names_lookup(BcGoNames *self, uint64_t address, BcSymbol *symbol)
{
    BcGoFunction function;
    if (!bc_go_table_find(self->table, address, &function))
        return false;
    const size_t count = bc_go_table_lines(self->table, address, self->lines, MAX_LINES);
    g_ptr_array_set_size(self->shortened, 0);
    for (size_t i = 0; i < count; i++)
        self->lines[i].function = without_type_arguments(self, self->lines[i].function);
    *symbol = (BcSymbol){function.start, NULL, self->lines, count};
    return true;
}
