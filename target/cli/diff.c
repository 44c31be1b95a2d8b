/* bpfcollect diff: its command line, and the verdict of --fail-above. */
#include "target/cli/diff.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"
#include "common/export/export-file.h"
#include "target/cli/commands.h"
#include "target/cli/query.h"

#include <math.h>

#define CULPRITS_TO_NAME 5

enum {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_FOLDED,
};

typedef struct {
    BcQuery query;
    BcDiff diff;
    int format;
    const char *limit_text; /* NULL without --fail-above */
    double limit_percent;
} Request;

static bool parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    return end != text && (!*end || g_str_equal(end, "%")) && isfinite(*percent) && *percent >= 0;
}

static bool is_above_limit(const Request *request, BcDifference difference, int64_t whole_ns)
{
    return 100 * (double)difference.change_ns > request->limit_percent * (double)whole_ns;
}

static void blame(const char *name, BcDifference difference, int64_t whole_ns)
{
    fprintf(stderr, "  %s: %s", name, bc_difference_change_text(difference).text);
    if (whole_ns)
        fprintf(stderr, ", which is %.1f%%", 100 * (double)difference.change_ns / (double)whole_ns);
    fputs(difference.is_noise ? " (within sampling noise: record for longer)\n" : "\n", stderr);
}

/* A function's own time counts, and not its callees': or any new wrapper would fail the check. */
static bool passes_check(const Request *request)
{
    const BcReading reading = bc_diff_reading(&request->diff, BC_MEASURE_CPU);
    const BcDifference all = bc_difference_in_all(reading);
    g_autoptr(GArray) culprits = bc_difference_rank(reading, NULL);
    guint n_culprits = 0;
    for (size_t i = 0; i < culprits->len; i++) {
        const uint32_t function = g_array_index(culprits, uint32_t, i);
        const BcComparedTimes *own = &bc_comparison_function(reading.comparison, function)->own;
        if (is_above_limit(request, bc_difference_of(reading, own), all.before_ns))
            g_array_index(culprits, uint32_t, n_culprits++) = function;
    }
    const bool has_grown = is_above_limit(request, all, all.before_ns);
    if (!has_grown && !n_culprits)
        return true;

    fprintf(stderr, "bpfcollect: CPU time grew by more than %g%% of the earlier %s%s\n",
            request->limit_percent, bc_quantity_duration(all.before_ns).text,
            reading.per_second ? " per second" : "");
    if (has_grown)
        blame("in all", all, all.before_ns);
    for (size_t i = 0; i < MIN(n_culprits, CULPRITS_TO_NAME); i++) {
        const BcComparedFunction *function =
            bc_comparison_function(reading.comparison, g_array_index(culprits, uint32_t, i));
        blame(function->name, bc_difference_of(reading, &function->own), all.before_ns);
    }
    return false;
}

static bool require(const BcDiff *diff, BcMeasure measure, GError **error)
{
    static const char *const words[BC_N_COMPARED_MEASURES][3] = {
        {"CPU time", "samples", "--sample"},
        {"waiting", "switches", "--cpuctxsw"},
    };
    for (BcSide side = 0; side < BC_N_SIDES; side++)
        if (!diff->comparison->sides[side].has[measure])
            return bc_fail(error, BC_ERROR_NOT_FOUND,
                           "cannot compare %s: %s were not recorded in %s\n"
                           "  record it again with %s process-tree",
                           words[measure][0], words[measure][1], diff->names[side],
                           words[measure][2]);
    return true;
}

static bool can_compare(const Request *request, GError **error)
{
    const BcDiff *diff = &request->diff;
    const bool needs_cpu =
        request->limit_text || !bc_comparison_has(diff->comparison, BC_MEASURE_WAITING);
    return (diff->weight < 0 || require(diff, diff->weight, error)) &&
           (!needs_cpu || require(diff, BC_MEASURE_CPU, error));
}

static BcSelection *open_side(const Request *request, BcSide side, GError **error)
{
    BcSelection *selection = bc_query_open(&request->query, request->query.paths[side], error);

    /* An error from opening names its file already. */
    if (!selection && !strstr((*error)->message, request->diff.names[side]))
        g_prefix_error(error, "%s: ", request->diff.names[side]);
    return selection;
}

static int run(Request *request)
{
    static void (*const printers[])(const BcDiff *diff) = {
        bc_diff_print_text,
        bc_diff_print_csv,
        bc_diff_print_json,
        bc_diff_print_folded,
    };
    BcDiff *diff = &request->diff;
    g_autoptr(GError) error = NULL;
    g_autoptr(BcSelection) before = open_side(request, BC_BEFORE, &error);
    g_autoptr(BcSelection) after = before ? open_side(request, BC_AFTER, &error) : NULL;
    if (!after)
        return bc_query_exit_status(error);
    g_autoptr(BcComparison) comparison =
        bc_comparison_new(before, after, request->format == FORMAT_FOLDED, NULL);
    diff->comparison = comparison;
    diff->reports[BC_BEFORE] = bc_selection_report(before);
    diff->reports[BC_AFTER] = bc_selection_report(after);
    if (!can_compare(request, &error))
        return bc_query_exit_status(error);

    printers[request->format](diff);
    bc_export_flush(stdout, "standard output", &error);
    for (BcSide side = 0; side < BC_N_SIDES; side++)
        bc_query_print_notices(diff->reports[side], diff->names[side]);
    for (size_t i = 0; i < comparison->caveats->len; i++)
        fprintf(stderr, "bpfcollect: %s\n", (const char *)comparison->caveats->pdata[i]);
    if (request->limit_text && !passes_check(request))
        return BC_EXIT_FAILURE;
    return bc_query_exit_status(error);
}

static char *name_of(const char *path)
{
    return bc_safe_text(g_str_equal(path, "-") ? "standard input" : path);
}

static int check_and_run(Request *request, const BcSyntax *syntax)
{
    if (request->limit_text && !parse_percent(request->limit_text, &request->limit_percent)) {
        bc_options_complain(syntax, "--fail-above takes a percentage, such as 5 or 2.5%%, not '%s'",
                            request->limit_text);
        return BC_EXIT_USAGE;
    }
    if (request->format == FORMAT_FOLDED && request->diff.weight < 0)
        request->diff.weight = BC_MEASURE_CPU;
    g_autofree char *before = name_of(request->query.paths[BC_BEFORE]);
    g_autofree char *after = name_of(request->query.paths[BC_AFTER]);
    request->diff.names[BC_BEFORE] = before;
    request->diff.names[BC_AFTER] = after;
    return run(request);
}

int bc_command_diff(char **args)
{
    Request request = {.diff = {.weight = -1, .top = -1}};
    const BcOption options[] = {
        {"per-second", 0, BC_OPTION_BOOLEAN, &request.diff.per_second, NULL,
         "compare times for each second of capture, as for a server"},
        {"fail-above", 0, BC_OPTION_TEXT, &request.limit_text, "PERCENT",
         "exit 1 if CPU time, in all or in one function, grew by more than this share of the "
         "earlier total"},
        {"weight", 0, BC_OPTION_CHOICE, &request.diff.weight, "cpu|wait",
         "show only CPU time or waiting; folded stacks have CPU time by default"},
        {"top", 0, BC_OPTION_NUMBER, &request.diff.top, "N",
         "how many functions to list; 0 for all"},
        {"format", 'f', BC_OPTION_CHOICE, &request.format, "text|csv|json|folded",
         "the default is text"},
        BC_QUERY_OPTIONS(request.query),
        {0},
    };
    const BcSyntax syntax = {"diff", "BEFORE AFTER",
                             "Ranks the functions whose CPU or waiting time changed.", options};
    const BcParsed parsed = bc_query_parse(&request.query, &syntax, args, BC_N_SIDES);
    int status = parsed == BC_PARSED_HELP ? 0 : BC_EXIT_USAGE;
    if (parsed == BC_PARSED_OK)
        status = check_and_run(&request, &syntax);
    bc_query_clear(&request.query);
    return status;
}
