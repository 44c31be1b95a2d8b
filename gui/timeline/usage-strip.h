/* How busy the CPUs were over the whole capture, and where events were lost, for the overview.
 * A worker measures it once. Full height is the capture's busiest moment. */
#pragma once

#include "gui/timeline/scene.h"

typedef struct BcUsageStrip BcUsageStrip;

/* `measured` is called with `owner` when there is something to paint. */
BcUsageStrip *bc_usage_strip_new(BcReport *report, BcSpan whole, void (*measured)(void *owner),
                                 void *owner);
void bc_usage_strip_free(BcUsageStrip *self);

bool bc_usage_strip_is_measured(const BcUsageStrip *self);

/* `whole` has the whole capture in view. */
void bc_usage_strip_paint(BcUsageStrip *self, const BcScene *whole, cairo_t *cr,
                          GdkRectangle strip);

/* Lines to add to a tooltip, each after a newline. */
char *bc_usage_strip_describe(const BcUsageStrip *self, const BcScene *whole, int x);
