#include "target/record/pythons.h"

#define MAX_NOTED_BUILDS 3
#define SPARE_BUILDS 64

struct BcPythons {
    BcCatalog *catalog;
    BcModules *modules;
    const BcLiveSource *source;
    int64_t now_ns;
    GHashTable *builds; /* BcInterpreter by module id; NULL for one that cannot be read */
    size_t builds_after_sweep;
    unsigned unknown_builds;
};

static void free_build(void *interpreter)
{
    if (interpreter)
        bc_interpreter_free(interpreter);
}

BcPythons *bc_pythons_new(BcCatalog *catalog, BcModules *modules, const BcLiveSource *source)
{
    BcPythons *self = g_new(BcPythons, 1);
    *self = (BcPythons){catalog, modules, source,
                        .builds = g_hash_table_new_full(NULL, NULL, NULL, free_build)};
    return self;
}

void bc_pythons_free(BcPythons *self)
{
    g_hash_table_unref(self->builds);
    g_free(self);
}

void bc_pythons_advance(BcPythons *self, int64_t time_ns)
{
    self->now_ns = time_ns;
}

const BcInterpreter *bc_pythons_interpreter(const BcPythons *self, const BcLiveProcess *process)
{
    const uint32_t id = process->python.interpreter.module;
    return id ? g_hash_table_lookup(self->builds, GUINT_TO_POINTER(id)) : NULL;
}

static void tell_source(const BcPythons *self, const BcLiveProcess *process)
{
    const BcLiveSource *source = self->source;
    if (!source->set_python || source->leaf_only)
        return;
    const BcLivePython *python = &process->python;
    source->set_python(source->data, process->pid,
                       python->interpreter.module ? &python->place : NULL,
                       self->now_ns ?: source->now_ns(source->data));
}

static void note_unknown_build(BcPythons *self, const BcModule *module, const GError *error)
{
    bc_catalog_set_counter(self->catalog, "python_builds_unknown", ++self->unknown_builds);
    if (self->unknown_builds > MAX_NOTED_BUILDS)
        return;
    g_auto(GStrv) lines = g_strsplit(error->message, "\n  ", 2);
    g_autofree char *text = g_strdup_printf("no Python frames for %s: %s", module->path, lines[0]);
    bc_catalog_add_advice(self->catalog, text, lines[1]);
}

static gboolean is_dropped(void *id, void *value, void *modules)
{
    return !bc_modules_by_id(modules, GPOINTER_TO_UINT(id));
}

static const BcInterpreter *find_build(BcPythons *self, const BcModule *module)
{
    void *known;
    if (g_hash_table_lookup_extended(self->builds, GUINT_TO_POINTER(module->id), NULL, &known))
        return known;

    g_autoptr(GError) error = NULL;
    BcInterpreter *interpreter = bc_interpreter_find(module->binary, &error);
    if (!interpreter && !error)
        return NULL;
    if (error)
        note_unknown_build(self, module, error);
    if (g_hash_table_size(self->builds) >= 2 * self->builds_after_sweep + SPARE_BUILDS) {
        g_hash_table_foreach_remove(self->builds, is_dropped, self->modules);
        self->builds_after_sweep = g_hash_table_size(self->builds);
    }
    g_hash_table_insert(self->builds, GUINT_TO_POINTER(module->id), interpreter);
    return interpreter;
}

/* A program that embeds the library can hold the live copies of its variables. */
static void place(const BcPythons *self, BcLivePython *python, const BcInterpreter *interpreter)
{
    python->place = bc_interpreter_place(interpreter, python->interpreter.bias);
    const BcModule *program = bc_modules_by_id(self->modules, python->program.module);
    if (program && program->id != python->interpreter.module)
        bc_interpreter_follow_copies(program->binary, python->program.bias, &python->place);
}

void bc_pythons_add_mapping(BcPythons *self, BcLiveProcess *process, const BcMapping *mapping)
{
    BcLivePython *python = &process->python;
    const BcLoadedFile file = {mapping->module->id, mapping->bias};
    if (mapping->module->kind == BC_MODULE_PROGRAM && !python->program.module)
        python->program = file;

    /* The program's own symbols come before any library's. */
    const BcLoadedFile *known = &python->interpreter;
    if (known->module && (known->module == python->program.module ||
                          (known->module == file.module && known->bias == file.bias)))
        return;
    const BcInterpreter *interpreter =
        mapping->module->binary ? find_build(self, mapping->module) : NULL;
    if (!interpreter)
        return;
    python->interpreter = file;
    place(self, python, interpreter);
    tell_source(self, process);
}

void bc_pythons_fork(BcPythons *self, BcLiveProcess *child, const BcLiveProcess *parent)
{
    child->python = parent->python;
    if (child->python.interpreter.module)
        tell_source(self, child);
}

void bc_pythons_drop(BcPythons *self, BcLiveProcess *process)
{
    const bool had_one = process->python.interpreter.module;
    process->python = (BcLivePython){0};
    if (had_one)
        tell_source(self, process);
}
