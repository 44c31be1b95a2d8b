/* Carries the questions of ssh and sudo to the viewer, and the answers back.
 *
 * A private folder holds a socket and a link to the viewer's own binary. Run through that link, as
 * an askpass program, the binary passes its argument to the socket and prints the reply.
 * So an answer is never in an argument, a variable or a file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For the top of main(). */
bool bc_askpass_is_called(char **argv);
int bc_askpass_main(char **argv);

typedef enum {
    BC_QUESTION_SECRET,
    BC_QUESTION_YES_OR_NO,
    BC_QUESTION_NOTICE, /* such as to touch a key; it is withdrawn, not answered */
} BcQuestionKind;

typedef struct {
    /* One at a time: the next waits until this is answered or withdrawn. */
    void (*asked)(void *owner, BcQuestionKind kind, const char *prompt);
    void (*withdrawn)(void *owner);
} BcAskpassListener;

typedef struct BcAskpass BcAskpass;

BcAskpass *bc_askpass_new(const BcAskpassListener *listener, void *owner, GError **error);

/* Refuses an open question, and removes the folder. */
void bc_askpass_free(BcAskpass *self);

const char *bc_askpass_program(const BcAskpass *self);
void bc_askpass_answer(BcAskpass *self, const char *answer);
