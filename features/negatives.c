#include "features/negatives.h"

#include <stdlib.h>

#include "core/random.h"

static int32_t item_at(const sr_negatives *negatives, int64_t place) {
    return (int32_t)(negatives->order[place] & INT32_MAX);
}

/* Gives each stratum an even share of the weight that is left, as nearly as whole items allow. */
static void cut_by_popularity(sr_negatives *negatives, const int64_t *counts) {
    int64_t left = negatives->items, end = 0;
    for (int64_t item = 0; item < negatives->items; item++)
        left += counts[item];
    for (int64_t stratum = 0; stratum < negatives->count; stratum++) {
        int64_t strata = negatives->count - stratum, first = end, weight = 0;
        do
            weight += 1 + counts[item_at(negatives, end++)];
        while (end <= negatives->items - strata &&
               (2 * weight + 1 + counts[item_at(negatives, end)]) * strata <= 2 * left);
        left -= weight;
        negatives->starts[stratum + 1] = end;
        for (int64_t place = first; place < end; place++)
            negatives->surprises[item_at(negatives, place)] = logf((float)(end - first));
    }
}

static void cut_evenly(sr_negatives *negatives) {
    for (int64_t stratum = 0; stratum <= negatives->count; stratum++)
        negatives->starts[stratum] = stratum * negatives->items / negatives->count;
    for (int64_t item = 0; item < negatives->items; item++)
        negatives->surprises[item] = logf((float)negatives->items / (float)negatives->count);
}

sr_status sr_negatives_create(sr_negatives *negatives, const int64_t *counts, int64_t items,
                              int64_t count, bool by_popularity, sr_error *error) {
    *negatives = (sr_negatives){items,
                                count,
                                by_popularity,
                                sr_allocate(items, sizeof(int64_t)),
                                sr_allocate(count + 1, sizeof(int64_t)),
                                sr_allocate(items, sizeof(float))};
    if (!negatives->order || !negatives->starts || !negatives->surprises)
        return SR_NO_MEMORY(error);
    for (int64_t item = 0; item < items; item++)
        negatives->order[item] = (INT32_MAX - sr_min(counts[item], INT32_MAX)) << 32 | item;
    sr_sort_int64(negatives->order, items);
    if (by_popularity)
        cut_by_popularity(negatives, counts);
    else
        cut_evenly(negatives);
    return SR_OK;
}

void sr_negatives_free(sr_negatives *negatives) {
    free(negatives->order);
    free(negatives->starts);
    free(negatives->surprises);
    *negatives = (sr_negatives){0};
}

int32_t sr_negatives_draw(const sr_negatives *negatives, uint64_t key, int64_t index) {
    int64_t first = negatives->starts[index], size = negatives->starts[index + 1] - first;
    int64_t place = first + sr_random_below(key, (uint64_t)index + 1, size);
    /* Even strata may differ by an item, so all turn by a random amount to make the chances equal.
     */
    if (!negatives->by_popularity)
        place = (place + sr_random_below(key, 0, negatives->items)) % negatives->items;
    return item_at(negatives, place);
}
