/* A report's named ranges. They are kept in the user's data folder, under a name made from what
 * was recorded, so they survive moving the report and never change it. It needs no display.
 *
 * It emits "changed". */
#pragma once

#include "common/model/report.h"

#include <glib-object.h>

typedef struct {
    BcSpan span;
    char *name;
} BcBookmark;

#define BC_TYPE_BOOKMARKS (bc_bookmarks_get_type())
G_DECLARE_FINAL_TYPE(BcBookmarks, bc_bookmarks, BC, BOOKMARKS, GObject)

BcBookmarks *bc_bookmarks_new(const BcReport *report);

/* In order of time. Valid until they next change. */
guint bc_bookmarks_count(BcBookmarks *self);
const BcBookmark *bc_bookmarks_get(BcBookmarks *self, guint place);

/* The place of the one with exactly this span, or -1. */
int bc_bookmarks_find(BcBookmarks *self, BcSpan span);

/* Adds or renames the one with this span; a NULL `name` removes it. */
void bc_bookmarks_set(BcBookmarks *self, BcSpan span, const char *name);

/* Why they could not be read or saved, or NULL. They then last only as long as `self`. */
const char *bc_bookmarks_trouble(BcBookmarks *self);
