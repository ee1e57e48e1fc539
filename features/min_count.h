/* --min-count: the largest part of a log in which every user and item has enough events. */
#ifndef SEQREC_FEATURES_MIN_COUNT_H
#define SEQREC_FEATURES_MIN_COUNT_H

#include "datasets/store.h"

typedef struct sr_survivors {
    int64_t users, items, events;
    /* The events that each user and item of the log keeps; 0 if it is dropped. An event is kept
     * when its user and its item both are. */
    int64_t *user_events, *item_events;
} sr_survivors;

/* Takes time linear in the log, however long the chain of removals. Release the result with
 * sr_survivors_free, even after a failure. */
sr_status sr_survivors_find(sr_survivors *survivors, const sr_log *log, int64_t min_count,
                            sr_error *error);

void sr_survivors_free(sr_survivors *survivors);

#endif
