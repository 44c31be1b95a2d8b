/* Small widgets that the Record dialog's panes share. Text is never taken as markup. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* bc_safe_text() for each line. Blank space at the end is dropped. */
char *bc_safe_lines(const char *bytes);

/* Wrapped, from the left. It takes the width that it is given, and asks for little. */
GtkWidget *bc_text_new(const char *text, const char *css_class);

/* Shows or hides it, whatever gtk_widget_show_all() later does to its parent. */
void bc_widget_reveal(GtkWidget *widget, bool is_shown);

void bc_widget_set_class(GtkWidget *widget, const char *css_class, bool is_set);

/* Scrolls up and down only. */
GtkWidget *bc_scroller_new(GtkWidget *child);

/* Joined buttons of which one is down. Each calls `changed` with `data` as it goes up or down. */
GtkWidget *bc_switcher_new(const char *const *mnemonics, GCallback changed, void *data);
int bc_switcher_get(GtkWidget *switcher);
void bc_switcher_set(GtkWidget *switcher, int position);

/* A command with a button, called `copy_name`, that copies it. Without a command it shows `hint`.
 */
GtkWidget *bc_snippet_new(const char *copy_name);
void bc_snippet_set(GtkWidget *snippet, const char *command, const char *hint);

/* Says what is wrong with `input`, which is marked too. It is hidden while `problem` is NULL. */
GtkWidget *bc_problem_new(GtkWidget *input);
void bc_problem_set(GtkWidget *label, const char *problem);

/* A message of bpfcollect's, with its first line in bold. It is hidden while that is NULL. */
GtkWidget *bc_banner_new(const char *accessible_name);
void bc_banner_set(GtkWidget *banner, GtkMessageType type, const char *message);
