/* Paints the visible rows' data. This is the costly part of a frame, so its caller keeps it. */
#pragma once

#include "gui/timeline/scene.h"

/* A new image as large as `scene->plot`, in device pixels. It ignores the selection and pointer. */
cairo_surface_t *bc_plot_render(const BcScene *scene);
