/* Lines of text, laid out once and kept, because laying out costs far more than drawing. */
#pragma once

#include <pango/pango.h>

typedef struct BcTextCache BcTextCache;

typedef struct {
    PangoLayout *layout;
    int width, height;
} BcTextLine;

/* Each line is a copy of `model`, with other text. */
BcTextCache *bc_text_cache_new(PangoLayout *model);
void bc_text_cache_free(BcTextCache *self);

/* `text`, with a cut at `cut` if it is wider than `width`. Valid until the next call. */
const BcTextLine *bc_text_cache_get(BcTextCache *self, const char *text, int width,
                                    PangoEllipsizeMode cut);
