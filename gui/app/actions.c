#include "gui/app/actions.h"

#include "gui/base/key.h"

static void add_filter(GtkFileChooser *chooser, const char *name, const char *pattern)
{
    GtkFileFilter *filter = gtk_file_filter_new();
    gtk_file_filter_set_name(filter, name);
    gtk_file_filter_add_pattern(filter, pattern);
    gtk_file_chooser_add_filter(chooser, filter);
}

static void on_chosen(GtkFileChooser *chooser, int response, BcWindow *window)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GSList) chosen =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_filenames(chooser) : NULL;
    for (GSList *item = chosen; item; item = item->next)
        g_ptr_array_add(paths, item->data);
    g_ptr_array_add(paths, NULL);

    gtk_widget_destroy(GTK_WIDGET(chooser));
    if (chosen)
        bc_window_open(window, (char **)paths->pdata, NULL);
}

static void choose_reports(GSimpleAction *action, GVariant *parameter, void *window)
{
    GtkWidget *dialog =
        gtk_file_chooser_dialog_new("Open Reports", window, GTK_FILE_CHOOSER_ACTION_OPEN, "_Cancel",
                                    GTK_RESPONSE_CANCEL, "_Open", GTK_RESPONSE_ACCEPT, NULL);
    g_object_set(dialog, "modal", TRUE, "destroy-with-parent", TRUE, "select-multiple", TRUE, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);

    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    add_filter(chooser, "bpfcollect reports", "*.bpfrep");
    add_filter(chooser, "All files", "*");

    /* The collector writes to the working folder, and reports tend to lie together. */
    BcPage *page = bc_window_current_page(window);
    g_autofree char *near = g_path_get_dirname(page ? bc_page_path(page) : ".");
    g_autofree char *folder = g_canonicalize_filename(near, NULL);
    gtk_file_chooser_set_current_folder(chooser, folder);

    g_signal_connect(dialog, "response", G_CALLBACK(on_chosen), window);
    gtk_widget_show(dialog);
}

static void open_uri(GSimpleAction *action, GVariant *parameter, void *window)
{
    g_autofree char *uri = g_variant_dup_string(parameter, NULL);
    bc_window_open(window, (char *[]){uri, NULL}, NULL);
}

static void close_report(GSimpleAction *action, GVariant *parameter, void *window)
{
    gtk_widget_destroy(GTK_WIDGET(bc_window_current_page(window)));
}

static void show_about(GSimpleAction *action, GVariant *parameter, void *window)
{
    gtk_show_about_dialog(window, "program-name", "bpfcollect", "version", BC_VERSION,
                          "logo-icon-name", "bpfcollect-ui", "comments",
                          "Samples, threads and kernel stacks on a timeline", "license-type",
                          GTK_LICENSE_MIT_X11, NULL);
}

static void quit(GSimpleAction *action, GVariant *parameter, void *window)
{
    gtk_window_close(window);
}

static GActionGroup *actions_of(BcWindow *window)
{
    return gtk_widget_get_action_group(GTK_WIDGET(window), "win");
}

static gboolean on_key_press(BcWindow *window, GdkEventKey *event)
{
    static const struct {
        guint keyval;
        const char *action;
    } shortcuts[] = {{GDK_KEY_o, "open"}, {GDK_KEY_w, "close"}, {GDK_KEY_q, "quit"}};

    if ((event->state & gtk_accelerator_get_default_mod_mask()) != GDK_CONTROL_MASK)
        return GDK_EVENT_PROPAGATE;
    for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        if (shortcuts[i].keyval == bc_key_of(event)) {
            g_action_group_activate_action(actions_of(window), shortcuts[i].action, NULL);
            return GDK_EVENT_STOP;
        }
    }
    return GDK_EVENT_PROPAGATE;
}

void bc_actions_install(BcWindow *window)
{
    static const GActionEntry entries[] = {
        {"open", choose_reports}, {"open-uri", open_uri, "s"},
        {"close", close_report},  {"about", show_about},
        {"quit", quit},
    };
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(group), entries, G_N_ELEMENTS(entries), window);
    gtk_widget_insert_action_group(GTK_WIDGET(window), "win", G_ACTION_GROUP(group));
    g_signal_connect(window, "key-press-event", G_CALLBACK(on_key_press), NULL);
}

void bc_actions_follow_page(BcWindow *window)
{
    GAction *close = g_action_map_lookup_action(G_ACTION_MAP(actions_of(window)), "close");
    g_simple_action_set_enabled(G_SIMPLE_ACTION(close), bc_window_current_page(window) != NULL);
}
