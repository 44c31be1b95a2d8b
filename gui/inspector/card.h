/* The inspector's page: lines, links and stacks, written from the top down, along with the same in
 * plain text. Formats are Pango markup, and their arguments are escaped. */
#pragma once

#include "common/base/quantity.h"
#include "gui/inspector/stack-view.h"

/* It owns only `text`. */
typedef struct {
    BcReport *report;
    BcViewState *state;
    GtkWidget *box;
    GString *text;
} BcCard;

void bc_card_clear(BcCard *self);

/* Leaves some room before the next line. */
void bc_card_gap(BcCard *self);

GtkWidget *bc_card_line(BcCard *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A line, and a stack under it unless that is BC_NO_INDEX. */
void bc_card_stack(BcCard *self, BcStackLook look, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Dim, plain text. */
GtkWidget *bc_card_note(BcCard *self, const char *text);

/* The href of a link that picks a stay. Where `span` has a length, it zooms to that. */
typedef struct {
    char text[96];
} BcLink;

BcLink bc_link_to(uint32_t thread, int64_t time_ns, BcSpan span);

/* The href of a link that takes a step to the waker. */
#define BC_LINK_TO_WAKER "waker"

/* The href of a link that has the analyses cover a thread in `span`, running and waiting. */
BcLink bc_link_to_analysis(uint32_t thread, BcSpan span);
