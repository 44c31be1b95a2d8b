#include "gui/app/arguments.h"

#include "common/base/error.h"
#include "common/base/quantity.h"

static bool parse_range(const char *text, BcSpan *range, GError **error)
{
    if (bc_quantity_parse_range(text, range))
        return true;
    return bc_fail(error, BC_ERROR_USAGE,
                   "cannot use --range %s: it takes FROM:TO in seconds, with FROM the earlier, "
                   "such as 1.5:2",
                   text);
}

bool bc_arguments_parse(BcArguments *self, char **argv, GError **error)
{
    g_autofree char *range = NULL;
    const GOptionEntry entries[] = {
        {"range", 0, 0, G_OPTION_ARG_FILENAME, &range,
         "Select this time, in seconds; either end may be left out", "FROM:TO"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->opening.symbol_folders,
         "Add names from the unstripped binaries or debug files there", "DIR"},
        {"screenshot", 0, 0, G_OPTION_ARG_FILENAME, &self->screenshot,
         "Save the loaded window as a picture, and exit", "OUT.png"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &self->version, "Print the version, and exit"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->files, NULL, "[FILE...]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Shows the reports that bpfcollect records.");
    g_option_context_set_description(context, "To record one: sudo bpfcollect profile -- COMMAND");
    g_option_context_add_main_entries(context, entries, NULL);

    g_auto(GStrv) words = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return false;
    if (!self->files)
        self->files = g_new0(char *, 1);

    if (self->screenshot && g_str_has_suffix(self->screenshot, ".bpfrep"))
        return bc_fail(error, BC_ERROR_USAGE,
                       "will not save a screenshot over the report %s: name the picture first, as "
                       "in --screenshot OUT.png FILE",
                       self->screenshot);
    if ((range || self->opening.symbol_folders) && !*self->files)
        return bc_fail(error, BC_ERROR_USAGE, "cannot use %s without a report to open",
                       range ? "--range" : "--symbols");
    return !range || parse_range(range, &self->opening.range, error);
}

void bc_arguments_clear(BcArguments *self)
{
    g_clear_pointer(&self->files, g_strfreev);
    g_clear_pointer(&self->screenshot, g_free);
    g_clear_pointer(&self->opening.symbol_folders, g_strfreev);
}
