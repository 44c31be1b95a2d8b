#include "common/analysis/stack-summary.h"

#include "common/analysis/paths.h"
#include "common/analysis/telling-frames.h"

char *bc_stack_summarize(const BcReport *report, uint32_t stack, size_t n_frames)
{
    g_auto(GStrv) names = bc_paths_frame_names(report, stack);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    bc_report_stack_functions(report, stack, functions);
    size_t end = bc_depth_of_last_call(report, functions);
    if (!end)
        return g_strdup("[no stack]");

    GString *text = g_string_new(names[--end]);
    while (end && --n_frames) {
        end = bc_depth_of_last_interpreted(report, functions, end) ?: end;
        g_string_append_printf(text, " < %s", names[--end]);
    }
    if (end)
        g_string_append(text, " < ...");
    return g_string_free(text, false);
}
