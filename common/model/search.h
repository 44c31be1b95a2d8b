/* Binary search in an array of structs that is sorted by one of their fields. */
#pragma once

#include <stddef.h>

/* How many of the `count` rows have `field` no greater than `value`. */
#define BC_COUNT_UP_TO(rows, count, field, value)             \
    ({                                                        \
        size_t low_ = 0;                                      \
        for (size_t high_ = (count); low_ < high_;) {         \
            const size_t middle_ = low_ + (high_ - low_) / 2; \
            if ((rows)[middle_].field <= (value))             \
                low_ = middle_ + 1;                           \
            else                                              \
                high_ = middle_;                              \
        }                                                     \
        low_;                                                 \
    })

/* The last such row, where row `from` is known to be one. It is quick where that lies near. */
#define BC_LAST_UP_TO_FROM(rows, count, from, field, value)                            \
    ({                                                                                 \
        size_t last_ = (from), stride_ = 1;                                            \
        for (; last_ + stride_ < (count) && (rows)[last_ + stride_].field <= (value);  \
             stride_ *= 2)                                                             \
            last_ += stride_;                                                          \
        while (stride_ /= 2)                                                           \
            if (last_ + stride_ < (count) && (rows)[last_ + stride_].field <= (value)) \
                last_ += stride_;                                                      \
        last_;                                                                         \
    })
