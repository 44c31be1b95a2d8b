/* Says in words what is at a point of the timeline. */
#pragma once

#include "gui/timeline/scene.h"

/* Plain text, or NULL where there is nothing. It may decode a few windows. */
char *bc_tooltip_at(const BcScene *scene, int x, int y);

/* A moment, with the bookmarks and the range that hold it. */
char *bc_tooltip_of_time(const BcScene *scene, int64_t time_ns);
