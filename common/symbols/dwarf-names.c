#include "common/symbols/dwarf-names.h"

#include "common/symbols/demangle.h"

#include <dwarf.h>

#define MAX_REFERENCES 16
#define MAX_SCOPES 64
#define MAX_NESTED_FUNCTIONS 8

struct BcDwarfNames {
    GHashTable *qualified; /* a declaration's address → its name, which took a search to make */
    GString *text;
};

BcDwarfNames *bc_dwarf_names_new(void)
{
    BcDwarfNames *self = g_new0(BcDwarfNames, 1);
    self->qualified = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->text = g_string_new(NULL);
    return self;
}

void bc_dwarf_names_free(BcDwarfNames *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->qualified);
    g_string_free(self->text, true);
    g_free(self);
}

static const char *text_of(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute_name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

/* Only the declaration stands inside its namespace and class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Attribute reference;
        Dwarf_Die target;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&die, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &target))
            break;
        die = target;
    }
    return die;
}

/* Steps from `scope` to its child that is or contains `die`. Entries lie in document order. */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *die)
{
    Dwarf_Die child;
    if (dwarf_child(scope, &child) != 0 || child.addr > die->addr)
        return false;
    for (Dwarf_Die next; child.addr != die->addr && dwarf_siblingof(&child, &next) == 0 &&
                         next.addr > child.addr && next.addr <= die->addr;)
        child = next;
    *scope = child;
    return true;
}

/* NULL for a scope that adds nothing to a name, such as a block. */
static const char *scope_name(Dwarf_Die *scope)
{
    const char *name = text_of(scope, DW_AT_name);
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ? name : "{unnamed type}";
    default:
        return NULL;
    }
}

/* Prepends the scopes between `die` and the nearest function around it, or the unit. Returns
 * whether there is such a function, as there is for a lambda, and leaves it in `die`. */
static bool prepend_scopes(GString *text, Dwarf_Die *die)
{
    g_autoptr(GString) scopes = g_string_new(NULL);
    Dwarf_Die function = {0};
    Dwarf_Die scope;
    bool has_unit = dwarf_diecu(die, &scope, NULL, NULL);
    for (int i = 0;
         has_unit && i < MAX_SCOPES && descend_towards(&scope, die) && scope.addr != die->addr;
         i++) {
        const char *name = scope_name(&scope);
        if (name)
            g_string_append_printf(scopes, "%.1024s::", name);
        if (dwarf_tag(&scope) == DW_TAG_subprogram) {
            function = scope;
            g_string_assign(scopes, "::");
        }
    }
    g_string_prepend(text, scopes->str);
    *die = function;
    return function.addr;
}

static char *qualify(Dwarf_Die function)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < MAX_NESTED_FUNCTIONS; i++) {
        const char *mangled = linkage_name(&function);
        const char *name = mangled ? mangled : text_of(&function, DW_AT_name);
        g_autoptr(GString) part = g_string_new(NULL);
        bc_demangle_append(part, name ? name : "");
        g_string_prepend(text, part->str);
        function = declaration_of(function);
        if (mangled || !prepend_scopes(text, &function))
            break;
    }
    return g_string_free(text, false);
}

static bool is_c(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

const char *bc_dwarf_names_of(BcDwarfNames *self, Dwarf_Die *function)
{
    /* In C a linkage name is an asm label, such as glibc's __GI_ ones, unless clang overloads. */
    const char *mangled = linkage_name(function);
    if (mangled && bc_demangle_append(g_string_truncate(self->text, 0), mangled))
        return self->text->str;
    const char *name = text_of(function, DW_AT_name);
    if (!name || is_c(function))
        return name ? name : mangled;

    Dwarf_Die declaration = declaration_of(*function);
    char *qualified = g_hash_table_lookup(self->qualified, declaration.addr);
    if (!qualified) {
        qualified = qualify(*function);
        g_hash_table_insert(self->qualified, declaration.addr, qualified);
    }
    return qualified;
}
