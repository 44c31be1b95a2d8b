#include "gui/app/screenshot.h"

#include "common/base/error.h"

#include <errno.h>
#include <stdio.h>

/* GtkTreeView measures its rows over the frames after it gets them. */
#define QUIET_FRAMES 3

static gboolean count_quiet_frames(GtkWidget *window, GdkFrameClock *clock, void *data)
{
    int *frames = data;
    /* Themes wash out a window that lacks the focus. */
    if (gtk_widget_get_state_flags(window) & GTK_STATE_FLAG_BACKDROP) {
        gtk_widget_unset_state_flags(window, GTK_STATE_FLAG_BACKDROP);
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

/* gtk_widget_draw() leaves out the headings of a table's columns, so they are drawn one by one. */
static void draw_table_headings(GtkWidget *widget, void *cr)
{
    if (!GTK_IS_CONTAINER(widget) || !gtk_widget_get_mapped(widget))
        return;
    if (!GTK_IS_TREE_VIEW(gtk_widget_get_parent(widget))) {
        gtk_container_forall(GTK_CONTAINER(widget), draw_table_headings, cr);
        return;
    }
    int x = 0, y = 0;
    gtk_widget_translate_coordinates(widget, gtk_widget_get_toplevel(widget), 0, 0, &x, &y);
    cairo_save(cr);
    cairo_translate(cr, x, y);
    gtk_widget_draw(widget, cr);
    cairo_restore(cr);
}

/* From the header bar to the foot of the contents, without the shadow around them. */
static cairo_surface_t *render(GtkWidget *window)
{
    GtkAllocation header, area;
    gtk_widget_get_allocation(gtk_window_get_titlebar(GTK_WINDOW(window)), &header);
    gtk_widget_get_allocation(gtk_bin_get_child(GTK_BIN(window)), &area);
    area.height += area.y - header.y;
    area.y = header.y;

    const int scale = gtk_widget_get_scale_factor(window);
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, area.width * scale, area.height * scale);
    cairo_surface_set_device_scale(image, scale, scale);
    cairo_t *cr = cairo_create(image);
    cairo_translate(cr, -area.x, -area.y);
    gtk_widget_draw(window, cr);
    draw_table_headings(window, cr);
    cairo_destroy(cr);
    return image;
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned int length)
{
    return fwrite(bytes, 1, length, file) == length ? CAIRO_STATUS_SUCCESS
                                                    : CAIRO_STATUS_WRITE_ERROR;
}

static bool write_png(cairo_surface_t *image, const char *path, GError **error)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return bc_fail_errno(error, errno, "cannot save the screenshot %s", path);

    const cairo_status_t status = cairo_surface_write_to_png_stream(image, write_bytes, file);
    const int write_errno = status == CAIRO_STATUS_WRITE_ERROR ? errno : ENOMEM;
    const bool closed = fclose(file) == 0;
    if (status != CAIRO_STATUS_SUCCESS || !closed)
        return bc_fail_errno(error, closed ? write_errno : errno, "cannot save the screenshot %s",
                             path);
    return true;
}

bool bc_screenshot_save(BcWindow *window, const char *path, GError **error)
{
    g_autoptr(GtkWidget) kept = g_object_ref(GTK_WIDGET(window));
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, NULL);
    if (!wait_until_settled(kept))
        return bc_fail(error, BC_ERROR_CANCELLED, "cannot save the screenshot: the window closed");

    cairo_surface_t *image = render(kept);
    const bool saved = write_png(image, path, error);
    cairo_surface_destroy(image);
    return saved;
}
