/* A report's events, a window at a time, for analyses that pass over them once.
 *
 * Each call reads the file and bypasses the cache. Rows are checked, and their threads and stacks
 * are the model's indices. A missing thread, or a wait's missing stack, is BC_NO_INDEX. A damaged
 * chunk gives no rows. */
#pragma once

#include "common/model/report.h"

typedef struct {
    BcSpan span;
    uint32_t epoch;
    bool is_blind; /* both its states and its summary are lost, so any thread may have changed */
} BcWindowInfo;

/* Windows follow one another without gaps, and cover the capture. */
size_t bc_report_count_windows(const BcReport *self);
BcWindowInfo bc_report_window(const BcReport *self, size_t window);

/* The windows from `*first` up to, but not including, `*end` overlap `range`. */
void bc_report_find_windows(const BcReport *self, BcSpan range, size_t *first, size_t *end);

/* The last window up to this one from which every thread's state and open wait can be known. */
size_t bc_report_find_restatement(const BcReport *self, size_t window);

/* For each window, whether it may mention one of `threads`, which says which of the report's count.
 * Where they are many or the report is not whole, all may. Use g_free(). */
bool *bc_report_windows_mentioning(const BcReport *self, const bool *threads);

GArray *bc_report_read_samples(BcReport *self, size_t window); /* BcSampleRow */
GArray *bc_report_read_waits(BcReport *self, size_t window);   /* BcWaitRow */

/* Gives arrays of BcOpeningRow and BcChangeRow. Where the states are damaged it returns false, and
 * the threads of the window's summary open as unknown. */
bool bc_report_read_states(BcReport *self, size_t window, GArray **openings, GArray **changes);
