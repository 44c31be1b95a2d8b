#include "gui/app/arguments.h"
#include "gui/app/desktop.h"
#include "gui/app/screenshot.h"
#include "gui/record/askpass.h"

#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

static void complain(const char *message)
{
    fprintf(stderr, "bpfcollect-ui: %s\n", message);
}

static void count_failure(BcWindow *window, const char *message, int *failures)
{
    complain(message);
    ++*failures;
}

static void open_files(BcWindow *window, const BcArguments *arguments)
{
    if (arguments->compare)
        bc_window_compare(window, arguments->files[0], arguments->files[1], &arguments->opening);
    else
        bc_window_open(window, arguments->files, &arguments->opening);
}

/* Where a report fails to load the picture is still saved, with the error in it. */
static int take_screenshot(BcWindow *window, const BcArguments *arguments)
{
    int failures = 0;
    g_signal_connect(window, "failed", G_CALLBACK(count_failure), &failures);
    open_files(window, arguments);
    gtk_window_set_focus_on_map(GTK_WINDOW(window), FALSE);
    gtk_widget_show(GTK_WIDGET(window));

    g_autoptr(GError) error = NULL;
    if (!bc_screenshot_save(window, arguments->screenshot, &error))
        count_failure(window, error->message, &failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(BcWindow *window, const BcArguments *arguments)
{
    g_signal_connect(window, "destroy", G_CALLBACK(gtk_main_quit), NULL);
    open_files(window, arguments);
    gtk_widget_show(GTK_WIDGET(window));
    gtk_main();
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (bc_askpass_is_called(argv))
        return bc_askpass_main(argv);

    setlocale(LC_ALL, "");
    g_auto(BcArguments) arguments = {0};
    g_autoptr(GError) error = NULL;
    if (!bc_arguments_parse(&arguments, argv, &error)) {
        complain(error->message);
        fputs("  see bpfcollect-ui --help\n", stderr);
        return EXIT_USAGE;
    }
    if (arguments.version) {
        puts("bpfcollect-ui " BC_VERSION);
        return EXIT_SUCCESS;
    }
    if (!bc_desktop_join(&error)) {
        complain(error->message);
        return EXIT_FAILURE;
    }
    BcWindow *window = bc_window_new(!arguments.screenshot);
    return arguments.screenshot ? take_screenshot(window, &arguments) : run(window, &arguments);
}
