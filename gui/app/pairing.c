#include "gui/app/pairing.h"

static void stop_waiting(BcPairing *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->pages); i++) {
        if (self->pages[i])
            g_signal_handlers_disconnect_by_data(self->pages[i], self);
        self->pages[i] = NULL;
    }
}

void bc_pairing_clear(BcPairing *self)
{
    stop_waiting(self);
    if (self->window)
        gtk_widget_destroy(GTK_WIDGET(self->window));
}

static void open_if_loaded(BcPairing *self)
{
    if (!bc_page_report(self->pages[0]) || !bc_page_report(self->pages[1]))
        return;

    /* Two runs often leave files of one name in two folders. */
    const bool needs_folders =
        g_str_equal(bc_page_name(self->pages[0]), bc_page_name(self->pages[1]));
    BcCompareSide sides[2];
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        BcPage *page = self->pages[i];
        char *name = needs_folders ? g_filename_display_name(bc_page_path(page))
                                   : g_strdup(bc_page_name(page));
        sides[i] = (BcCompareSide){name, bc_page_report(page), bc_page_state(page)};
    }
    const bool is_reversed = self->by_date && bc_report_info(sides[1].report)->started_unix_ns <
                                                  bc_report_info(sides[0].report)->started_unix_ns;
    bc_pairing_clear(self);
    self->window = bc_compare_window_new(&sides[is_reversed], &sides[!is_reversed]);
    g_signal_connect(self->window, "destroy", G_CALLBACK(gtk_widget_destroyed), &self->window);
    gtk_window_present(GTK_WINDOW(self->window));
    g_free(sides[0].name);
    g_free(sides[1].name);
}

void bc_pairing_start(BcPairing *self, BcPage *first, BcPage *second, bool by_date)
{
    stop_waiting(self);
    *self = (BcPairing){{first, second}, by_date, self->window};
    for (size_t i = 0; i < G_N_ELEMENTS(self->pages); i++) {
        g_signal_connect_swapped(self->pages[i], "loaded", G_CALLBACK(open_if_loaded), self);
        g_signal_connect_swapped(self->pages[i], "destroy", G_CALLBACK(stop_waiting), self);
    }
    open_if_loaded(self);
}
