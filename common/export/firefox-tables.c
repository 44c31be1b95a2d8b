/* A table is an object of columns. Strings are the markers' names, the modules, and then each
 * function's name and file, so an id gives their places. */
#include "common/export/firefox-tables.h"

#define N_MARKER_NAMES 2
#define RESOURCE_LIBRARY "1"
#define NO_VALUE (-1)

typedef struct {
    BcJson *json;
    const BcUsedStacks *stacks;
    BcUsedCounts counts;
} Tables;

typedef int64_t (*Column)(const Tables *self, uint32_t id);

void bc_firefox_put_categories(BcJson *json)
{
    static const char *const categories[BC_FIREFOX_CATEGORY_WAIT + 1][2] = {
        [BC_MODULE_UNKNOWN] = {"Other", "grey"},
        [BC_MODULE_PROGRAM] = {"Program", "yellow"},
        [BC_MODULE_LIBRARY] = {"Library", "blue"},
        [BC_MODULE_KERNEL] = {"Kernel", "orange"},
        [BC_MODULE_ANONYMOUS] = {"Generated code", "purple"},
        [BC_MODULE_INTERPRETED] = {"Python", "green"},
        [BC_FIREFOX_CATEGORY_WAIT] = {"Wait", "lightblue"},
    };
    bc_json_begin_array(json, "categories");
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
        bc_json_begin_object(json, NULL);
        bc_json_string(json, "name", categories[i][0]);
        bc_json_string(json, "color", categories[i][1]);
        bc_firefox_put_constant(json, "subcategories", "\"Other\"", 1);
        bc_json_end_object(json);
    }
    bc_json_end_array(json);
}

void bc_firefox_put_constant(BcJson *json, const char *key, const char *literal, uint64_t count)
{
    bc_json_begin_array(json, key);
    while (count--)
        bc_json_literal(json, NULL, literal);
    bc_json_end_array(json);
}

static void put_column(const Tables *self, const char *key, Column column, uint32_t count)
{
    bc_json_begin_array(self->json, key);
    for (uint32_t id = 1; id <= count; id++) {
        const int64_t value = column(self, id);
        if (value == NO_VALUE)
            bc_json_null(self->json, NULL);
        else
            bc_json_integer(self->json, NULL, value);
    }
    bc_json_end_array(self->json);
}

static void begin_table(const Tables *self, const char *key, uint32_t count)
{
    bc_json_begin_object(self->json, key);
    bc_json_integer(self->json, "length", count);
}

static void put_strings(const Tables *self)
{
    bc_json_begin_array(self->json, "stringArray");
    bc_json_string(self->json, NULL, "Sleeping");
    bc_json_string(self->json, NULL, "Uninterruptible");
    for (uint32_t id = 1; id <= self->counts.modules; id++)
        bc_json_string(self->json, NULL, bc_used_module(self->stacks, id));
    for (uint32_t id = 1; id <= self->counts.functions; id++) {
        bc_json_string(self->json, NULL, bc_used_function(self->stacks, id).function->name);
        bc_json_string(self->json, NULL, bc_used_function(self->stacks, id).file);
    }
    bc_json_end_array(self->json);
}

static int64_t module_name(const Tables *self, uint32_t id)
{
    return N_MARKER_NAMES + id - 1;
}

static int64_t function_name(const Tables *self, uint32_t id)
{
    return N_MARKER_NAMES + self->counts.modules + 2 * (int64_t)(id - 1);
}

static int64_t function_file(const Tables *self, uint32_t id)
{
    return function_name(self, id) + 1;
}

static int64_t function_module(const Tables *self, uint32_t id)
{
    return bc_used_function(self->stacks, id).module - 1;
}

static int64_t function_source(const Tables *self, uint32_t id)
{
    return *bc_used_function(self->stacks, id).file ? (int64_t)id - 1 : NO_VALUE;
}

static int64_t frame_function(const Tables *self, uint32_t id)
{
    return bc_used_frame(self->stacks, id).function - 1;
}

static int64_t frame_category(const Tables *self, uint32_t id)
{
    return bc_used_function(self->stacks, bc_used_frame(self->stacks, id).function).function->kind;
}

static int64_t frame_line(const Tables *self, uint32_t id)
{
    return (int64_t)bc_used_frame_line_in_function(self->stacks, id) ?: NO_VALUE;
}

static int64_t node_frame(const Tables *self, uint32_t id)
{
    return bc_used_node(self->stacks, id).frame - 1;
}

static int64_t node_parent(const Tables *self, uint32_t id)
{
    return (int64_t)bc_used_node(self->stacks, id).parent - 1;
}

static void put_modules(const Tables *self)
{
    const uint32_t count = self->counts.modules;
    begin_table(self, "resourceTable", count);
    put_column(self, "name", module_name, count);
    bc_firefox_put_constant(self->json, "type", RESOURCE_LIBRARY, count);
    bc_firefox_put_constant(self->json, "lib", "null", count);
    bc_firefox_put_constant(self->json, "host", "null", count);
    bc_json_end_object(self->json);

    static const char *const columns[] = {"libIndex", "address", "name", "functionSize"};
    begin_table(self, "nativeSymbols", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        bc_firefox_put_constant(self->json, columns[i], "", 0);
    bc_json_end_object(self->json);
}

static void put_functions(const Tables *self)
{
    const uint32_t count = self->counts.functions;
    begin_table(self, "sources", count);
    put_column(self, "filename", function_file, count);
    bc_firefox_put_constant(self->json, "id", "null", count);
    bc_json_end_object(self->json);

    begin_table(self, "funcTable", count);
    put_column(self, "name", function_name, count);
    put_column(self, "resource", function_module, count);
    put_column(self, "source", function_source, count);

    /* The profiler's filter for JavaScript then shows Python's frames alone. */
    bc_json_begin_array(self->json, "isJS");
    for (uint32_t id = 1; id <= count; id++)
        bc_json_boolean(self->json, NULL,
                        bc_used_function(self->stacks, id).function->kind == BC_MODULE_INTERPRETED);
    bc_json_end_array(self->json);
    bc_firefox_put_constant(self->json, "relevantForJS", "false", count);
    bc_firefox_put_constant(self->json, "lineNumber", "null", count);
    bc_firefox_put_constant(self->json, "columnNumber", "null", count);
    bc_json_end_object(self->json);
}

static void put_frames(const Tables *self)
{
    static const char *const constants[][2] = {
        {"address", "-1"},        {"inlineDepth", "0"},   {"subcategory", "0"},
        {"nativeSymbol", "null"}, {"innerWindowID", "0"}, {"column", "null"},
    };
    const uint32_t count = self->counts.frames;
    begin_table(self, "frameTable", count);
    put_column(self, "func", frame_function, count);
    put_column(self, "category", frame_category, count);
    put_column(self, "line", frame_line, count);
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        bc_firefox_put_constant(self->json, constants[i][0], constants[i][1], count);
    bc_json_end_object(self->json);
}

void bc_firefox_put_tables(BcJson *json, const BcUsedStacks *stacks)
{
    const Tables self = {json, stacks, bc_used_stacks_count(stacks)};
    bc_json_begin_object(json, "shared");
    put_strings(&self);
    put_modules(&self);
    put_functions(&self);
    put_frames(&self);
    begin_table(&self, "stackTable", self.counts.nodes);
    put_column(&self, "frame", node_frame, self.counts.nodes);
    put_column(&self, "prefix", node_parent, self.counts.nodes);
    bc_json_end_object(json);
    bc_json_end_object(json);
}
