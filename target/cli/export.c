/* bpfcollect export: a report's stacks in another tool's format. */
#include "common/base/error.h"
#include "common/export/export-file.h"
#include "common/export/folded.h"
#include "target/cli/commands.h"
#include "target/cli/query.h"

typedef struct {
    BcQuery query;
    int weight;
    const char *output;
    bool force;
} Request;

static bool run(const Request *request, GError **error)
{
    g_autoptr(BcExportFile) file =
        bc_export_file_open(request->output, request->force, request->query.path, error);
    g_autoptr(BcSelection) selection = file ? bc_query_open(&request->query, error) : NULL;
    if (!selection)
        return false;
    const BcReport *report = bc_selection_report(selection);
    if (request->weight == BC_WEIGHT_WAIT && !bc_report_info(report)->has_switches)
        return bc_fail(error, BC_ERROR_NOT_FOUND,
                       "the report has no waits, because switches were not recorded\n"
                       "  record again with --cpuctxsw process-tree");

    bc_folded_write(selection, request->weight, bc_export_file_stream(file), NULL);
    const bool ok = bc_export_file_finish(file, error);
    bc_query_print_notices(report);
    return ok;
}

int bc_command_export(char **args)
{
    Request request = {.weight = BC_WEIGHT_CPU, .output = "-"};
    int type = 0;
    const BcOption options[] = {
        {"type", 't', BC_OPTION_CHOICE, &type, "folded",
         "stacks for flame graph tools (the default)"},
        {"weight", 0, BC_OPTION_CHOICE, &request.weight, "cpu|wait",
         "samples (the default), or microseconds blocked"},
        {"output", 'o', BC_OPTION_TEXT, &request.output, "FILE|-",
         "the default is standard output"},
        {"force-overwrite", 'f', BC_OPTION_BOOLEAN, &request.force, NULL,
         "replace an existing file"},
        BC_QUERY_OPTIONS(request.query),
        {0},
    };
    const BcSyntax syntax = {"export", "FILE", "Converts a report for another tool.", options};

    g_autoptr(GError) error = NULL;
    const BcParsed parsed = bc_query_parse(&request.query, &syntax, args);
    if (parsed == BC_PARSED_OK)
        run(&request, &error);
    bc_query_clear(&request.query);
    return parsed == BC_PARSED_ERROR ? BC_EXIT_USAGE : bc_query_exit_status(error);
}
