/* A list of numbers for each of some rows, such as each item's tags. */
#ifndef SEQREC_CORE_BAGS_H
#define SEQREC_CORE_BAGS_H

#include <stdint.h>

typedef struct sr_bags {
    int32_t *offsets; /* [rows + 1] where each bag starts. */
    int32_t *members;
} sr_bags;

static inline int32_t sr_bag_size(const sr_bags *bags, int64_t row) {
    return bags->offsets[row + 1] - bags->offsets[row];
}

#endif
