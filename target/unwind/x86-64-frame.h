/* Works out x86-64's frame pointer where it is not known, as for a sleeper read through /proc.
 *
 * A function's prologue gives the distance from the sp to its frame record. That is believed only
 * if nothing else in the function moves the sp, and the record holds the return address of a call
 * that can have led there. */
#pragma once

#include "target/unwind/unwinder.h"

/* Sets the fp, if it is unknown, `rule` needs it and it can be found. */
void bc_x86_64_find_frame_pointer(const BcUnwinder *unwinder, const BcRule *rule,
                                  BcRegisters *registers);
