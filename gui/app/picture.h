/* Pictures of the window, in device pixels. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>
#include <stdio.h>

/* `widget` is the window, which is taken without its shadow, or anything shown in it. */
GdkPixbuf *bc_picture_take(GtkWidget *widget);

/* As a PNG. Any thread may call it. On failure errno says why. */
bool bc_picture_write(GdkPixbuf *picture, FILE *file);
