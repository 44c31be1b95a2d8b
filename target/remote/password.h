/* Asks for sudo's password: on the terminal, or through the program that SUDO_ASKPASS or
 * SSH_ASKPASS names where there is none or SSH_ASKPASS_REQUIRE is "force". That in
 * BPFCOLLECT_ASKPASS always asks. */
#pragma once

#include "target/remote/carrier.h"

typedef struct {
    char line[1024]; /* with its line break */
    size_t bytes;
} BcPassword;

/* Wipes it. */
void bc_password_clear(BcPassword *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcPassword, bc_password_clear)

/* The error's code is BC_ERROR_NOT_FOUND where there is no way to ask. */
bool bc_password_ask(BcPassword *self, const char *prompt, const BcCarrierWait *wait,
                     GError **error);
