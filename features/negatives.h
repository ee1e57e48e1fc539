/* Draws the negatives that a step's targets share.
 *
 * The items are cut into as many strata as there are negatives, and a step takes one item from
 * each. So its negatives are distinct, and each item's chance of being among them is known exactly.
 */
#ifndef SEQREC_FEATURES_NEGATIVES_H
#define SEQREC_FEATURES_NEGATIVES_H

#include <stdbool.h>

#include "core/memory.h"

typedef struct sr_negatives {
    int64_t items, count;
    bool by_popularity;
    int64_t *order;   /* [items] the most frequent first, each in the low 32 bits. */
    int64_t *starts;  /* [count + 1] where in the order each stratum starts. */
    float *surprises; /* [items] -ln(the item's chance of being drawn in a step). */
} sr_negatives;

/* `count` is from 1 to `items`. By popularity, an item's chance follows 1 + its count, up to 1;
 * otherwise it is the same for all. Free them even after a failure. */
sr_status sr_negatives_create(sr_negatives *negatives, const int64_t *counts, int64_t items,
                              int64_t count, bool by_popularity, sr_error *error);
void sr_negatives_free(sr_negatives *negatives);

/* The `index`th negative of the step with that key. */
int32_t sr_negatives_draw(const sr_negatives *negatives, uint64_t key, int64_t index);

#endif
