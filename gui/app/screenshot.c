#include "gui/app/screenshot.h"

#include "common/base/error.h"
#include "gui/app/picture.h"

#include <errno.h>

/* GtkTreeView measures its rows over the frames after it gets them. */
#define QUIET_FRAMES 3

static GtkWidget *subject_of(GtkWidget *window)
{
    GtkWindow *comparison = bc_window_comparison(BC_WINDOW(window));
    return comparison ? GTK_WIDGET(comparison) : window;
}

static gboolean count_quiet_frames(GtkWidget *window, GdkFrameClock *clock, void *data)
{
    int *frames = data;
    /* Themes wash out a window that lacks the focus. */
    if (gtk_widget_get_state_flags(subject_of(window)) & GTK_STATE_FLAG_BACKDROP) {
        gtk_widget_unset_state_flags(subject_of(window), GTK_STATE_FLAG_BACKDROP);
        *frames = 0;
    }
    *frames = bc_window_is_settled(BC_WINDOW(window)) ? *frames + 1 : 0;
    return G_SOURCE_CONTINUE;
}

/* Returns false if the window was closed first. */
static bool wait_until_settled(GtkWidget *window)
{
    int frames = 0;
    const guint tick = gtk_widget_add_tick_callback(window, count_quiet_frames, &frames, NULL);
    while (frames < QUIET_FRAMES && gtk_widget_get_visible(window))
        g_main_context_iteration(NULL, TRUE);
    gtk_widget_remove_tick_callback(window, tick);
    return frames >= QUIET_FRAMES;
}

bool bc_screenshot_save(BcWindow *window, const char *path, GError **error)
{
    g_autoptr(GtkWidget) kept = g_object_ref(GTK_WIDGET(window));
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, NULL);
    if (!wait_until_settled(kept))
        return bc_fail(error, BC_ERROR_CANCELLED, "cannot save the screenshot: the window closed");

    g_autoptr(GdkPixbuf) picture = bc_picture_take(subject_of(kept));
    FILE *file = fopen(path, "wbe");
    const bool is_written = file && bc_picture_write(picture, file);
    const bool is_closed = file && fclose(file) == 0;
    return (is_written && is_closed) ||
           bc_fail_errno(error, errno, "cannot save the screenshot %s", path);
}
