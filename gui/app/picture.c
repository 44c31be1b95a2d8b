#include "gui/app/picture.h"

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

/* For the window, from the header bar to the foot of the contents. */
static GdkRectangle area_of(GtkWidget *widget, GtkWidget *window)
{
    GtkAllocation header, area;
    if (widget != window) {
        gtk_widget_get_allocation(widget, &area);
        gtk_widget_translate_coordinates(widget, window, 0, 0, &area.x, &area.y);
        return area;
    }
    gtk_widget_get_allocation(gtk_window_get_titlebar(GTK_WINDOW(window)), &header);
    gtk_widget_get_allocation(gtk_bin_get_child(GTK_BIN(window)), &area);
    return (GdkRectangle){area.x, header.y, area.width, area.height + area.y - header.y};
}

GdkPixbuf *bc_picture_take(GtkWidget *widget)
{
    GtkWidget *window = gtk_widget_get_toplevel(widget);
    gtk_container_check_resize(GTK_CONTAINER(window)); /* GTK draws nothing that awaits a size */
    const GdkRectangle area = area_of(widget, window);
    const int scale = gtk_widget_get_scale_factor(window);
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, area.width * scale, area.height * scale);
    cairo_surface_set_device_scale(image, scale, scale);
    cairo_t *cr = cairo_create(image);
    cairo_translate(cr, -area.x, -area.y);
    gtk_widget_draw(window, cr);
    draw_table_headings(window, cr);
    cairo_destroy(cr);

    cairo_surface_set_device_scale(image, 1, 1);
    GdkPixbuf *picture =
        gdk_pixbuf_get_from_surface(image, 0, 0, area.width * scale, area.height * scale);
    cairo_surface_destroy(image);
    return picture;
}

static gboolean write_bytes(const char *bytes, size_t length, GError **error, void *file)
{
    fwrite(bytes, 1, length, file);
    return TRUE;
}

bool bc_picture_write(GdkPixbuf *picture, FILE *file)
{
    return gdk_pixbuf_save_to_callback(picture, write_bytes, file, "png", NULL, NULL) &&
           !ferror(file);
}
