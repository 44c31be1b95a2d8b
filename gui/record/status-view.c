#include "gui/record/status-view.h"

#include "common/base/safe-text.h"
#include "gui/base/widgets.h"
#include "gui/record/parts.h"

GtkWidget *bc_status_view_new(void)
{
    GtkWidget *list = bc_box_new(GTK_ORIENTATION_VERTICAL, 6, NULL);
    g_object_set(list, "margin", 10, NULL);
    GtkWidget *view = bc_scroller_new(list);
    bc_widget_add_class(view, "framed");
    bc_widget_set_accessible_name(view, "Status of the target");
    g_object_set_data(G_OBJECT(view), "bc-list", list);
    return view;
}

static GtkWidget *emptied_list(GtkWidget *view, GtkAlign alignment)
{
    GtkWidget *list = g_object_get_data(G_OBJECT(view), "bc-list");
    bc_container_clear(list);
    gtk_widget_set_valign(list, alignment);
    return list;
}

void bc_status_view_show_note(GtkWidget *view, const char *note, bool is_busy)
{
    GtkWidget *list = emptied_list(view, GTK_ALIGN_CENTER);
    if (is_busy)
        gtk_spinner_start(GTK_SPINNER(bc_box_add(list, gtk_spinner_new())));
    g_object_set(bc_box_add(list, bc_text_new(note, "dim-label")), "xalign", 0.5, "justify",
                 GTK_JUSTIFY_CENTER, NULL);
    gtk_widget_show_all(list);
}

static GtkWidget *add_text(GtkWidget *box, const char *words, const char *css_class)
{
    g_autofree char *text = bc_safe_lines(words);
    GtkWidget *label = bc_box_add(box, bc_text_new(text, css_class));
    g_object_set(label, "selectable", TRUE, "can-focus", FALSE, NULL);
    return label;
}

/* Returns the column beside the icon. */
static GtkWidget *add_item(GtkWidget *list, const char *icon, const char *css_class)
{
    GtkWidget *row = bc_box_add(list, bc_box_new(GTK_ORIENTATION_HORIZONTAL, 8, NULL));
    GtkWidget *image = bc_box_add(row, gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_MENU));
    gtk_widget_set_valign(image, GTK_ALIGN_START);
    bc_widget_add_class(image, css_class);
    return bc_box_fill(row, bc_box_new(GTK_ORIENTATION_VERTICAL, 3, NULL));
}

void bc_status_view_show_failure(GtkWidget *view, const char *message)
{
    GtkWidget *list = emptied_list(view, GTK_ALIGN_START);
    GtkWidget *item = add_item(list, "dialog-error-symbolic", "bad");
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (line == lines && !g_str_has_prefix(*line, "bpfcollect"))
            **line = g_ascii_toupper(**line);
        if (*g_strstrip(*line))
            add_text(item, *line, line == lines ? "strong" : "small");
    }
    gtk_widget_show_all(list);
}

/* Checks */

static const char *text_of(JsonObject *check, const char *name)
{
    return bc_json_fields_text(check, name) ?: "";
}

static void append_title(GString *titles, JsonObject *check)
{
    g_autofree char *title = g_strdelimit(g_strdup(text_of(check, "name")), "_", ' ');
    if (!titles->len)
        title[0] = g_ascii_toupper(title[0]);
    g_string_append_printf(titles, "%s%s", titles->len ? ", " : "", title);
}

/* bpfcollect does not use branch records, so nothing is lost without them. */
static bool is_lack(JsonObject *check)
{
    return !bc_json_fields_boolean(check, "ok") &&
           !g_str_equal(text_of(check, "name"), "branch_records");
}

static bool share_a_fix(JsonObject *a, JsonObject *b)
{
    return g_str_equal(text_of(a, "advice"), text_of(b, "advice")) &&
           g_str_equal(text_of(a, "fix"), text_of(b, "fix"));
}

static void add_fix(GtkWidget *item, JsonObject *check)
{
    const char *advice = text_of(check, "advice"), *fix = text_of(check, "fix");
    const bool is_command = *fix && !g_str_equal(text_of(check, "fix_kind"), "manual");
    g_autofree char *sentence = g_strconcat("Fix: ", advice, NULL);
    if (*advice)
        add_text(item, sentence, "small");
    if (!is_command)
        return;
    const bool adds_root = g_str_equal(text_of(check, "fix_kind"), "rerun") &&
                           (g_str_has_prefix(fix, "sudo ") || strstr(fix, " --sudo"));

    /* Where the box does it all, the command would only repeat the dialog's own check. */
    g_autofree char *command = bc_safe_text(fix);
    if (!adds_root || strstr(fix, " && "))
        bc_snippet_set(bc_box_add(item, bc_snippet_new("Copy the fix")), command, NULL);
    if (adds_root)
        add_text(item, "In this dialog, tick “As root”.", "small");
}

/* Tells of the first of `lacks` and all with its fix, and removes them. */
static void add_lack(GtkWidget *list, GPtrArray *lacks)
{
    JsonObject *first = lacks->pdata[0];
    g_autoptr(GString) titles = g_string_new(NULL);
    g_autoptr(GString) reasons = g_string_new(NULL);
    g_autoptr(GString) losses = g_string_new(NULL);
    for (guint i = 0; i < lacks->len;) {
        if (!share_a_fix(first, lacks->pdata[i])) {
            i++;
            continue;
        }
        JsonObject *check = g_ptr_array_remove_index(lacks, i);
        append_title(titles, check);
        g_string_append_printf(losses, "%s\n", text_of(check, "loss"));
        if (!strstr(reasons->str, text_of(check, "detail")))
            g_string_append_printf(reasons, "%s%s",
                                   reasons->len ? "; " : "Why: ", text_of(check, "detail"));
    }
    GtkWidget *item = add_item(list, "dialog-warning-symbolic", "lacking");
    g_autofree char *tooltip = bc_safe_lines(losses->str);
    g_string_prepend(titles, "Missing: ");
    gtk_widget_set_tooltip_text(add_text(item, titles->str, NULL), tooltip);
    add_text(item, reasons->str, "hint");
    add_fix(item, first);
}

void bc_status_view_show(GtkWidget *view, JsonObject *status)
{
    g_autoptr(GPtrArray) checks = bc_json_fields_objects(status, "checks");
    g_autoptr(GPtrArray) lacks = g_ptr_array_new();
    g_autoptr(GString) gains = g_string_new(NULL);
    for (guint i = 0; i < checks->len; i++) {
        if (is_lack(checks->pdata[i]))
            g_ptr_array_add(lacks, checks->pdata[i]);
        else if (bc_json_fields_boolean(checks->pdata[i], "ok"))
            append_title(gains, checks->pdata[i]);
    }

    GtkWidget *list = emptied_list(view, GTK_ALIGN_START);
    const char *backend = bc_json_fields_text(status, "backend");
    g_autofree char *verdict = backend ? g_strdup_printf("Ready, with the %s back end", backend)
                                       : g_strdup("No back end can record here");
    GtkWidget *item = add_item(list, backend ? "emblem-ok-symbolic" : "dialog-error-symbolic",
                               backend ? "good" : "bad");
    add_text(item, verdict, "strong");
    if (gains->len)
        add_text(item, gains->str, "hint");
    while (lacks->len)
        add_lack(list, lacks);
    gtk_widget_show_all(list);
}
