#include "target/cli/commands.h"

#include <glib.h>
#include <stdio.h>

static const struct {
    const char *name;
    const char *alias;
    int (*run)(char **args);
    const char *summary;
} commands[] = {
    {"profile", "record", bc_command_profile, "record a command, a process or the system"},
    {"launch", NULL, bc_command_launch, "run a command in a session, without recording it yet"},
    {"start", NULL, bc_command_start, "begin to record a session's command"},
    {"stop", NULL, bc_command_stop, "end that recording, and leave the command running"},
    {"shutdown", NULL, bc_command_shutdown, "end a session and its command"},
    {"sessions", NULL, bc_command_sessions, "list the sessions: sessions list"},
    {"status", NULL, bc_command_status, "say what can be recorded here, and how to get more"},
    {"stats", "report", bc_command_stats, "show a report's functions, threads and waits"},
    {"diff", NULL, bc_command_diff, "rank the functions that changed between two reports"},
    {"export", NULL, bc_command_export, "convert a report for another tool"},
    {"serve", NULL, bc_command_serve, NULL},
};

static void print_usage(FILE *out)
{
    fputs("Usage: bpfcollect COMMAND [options]\n\nCommands:\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].summary)
            fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nStart with: bpfcollect profile ./program\n"
          "It needs no privileges, and records more with them: see bpfcollect status.\n"
          "Each command lists its options with --help. bpfcollect-ui opens a report.\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return BC_EXIT_USAGE;
    }
    const char *word = argv[1];
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help")) {
        print_usage(stdout);
        return 0;
    }
    if (g_str_equal(word, "--version") || g_str_equal(word, "-v")) {
        puts("bpfcollect " BC_VERSION);
        return 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(word, commands[i].name) || g_strcmp0(word, commands[i].alias) == 0)
            return commands[i].run(argv + 2);

    fprintf(stderr, "bpfcollect: there is no command '%s'\n  see: bpfcollect --help\n", word);
    return BC_EXIT_USAGE;
}
