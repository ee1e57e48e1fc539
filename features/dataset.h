/* A log after the protocol: filtered, ordered, indexed and split. */
#ifndef SEQREC_FEATURES_DATASET_H
#define SEQREC_FEATURES_DATASET_H

#include "core/ids.h"
#include "core/progress.h"
#include "core/sequences.h"
#include "features/protocol.h"

typedef struct sr_dataset {
    sr_protocol protocol;
    uint64_t fingerprint; /* Of the events and their parts. */

    sr_ids users;
    sr_ids items;         /* The catalogue, in the order of the ids' bytes. */
    sr_strings titles;    /* One for each item, "" where unknown; or none at all. */
    int64_t *item_counts; /* [items] training events. */

    int64_t *offsets; /* [users + 1] where each user's events start. */
    int32_t *events;  /* Their items, oldest first. */
    int64_t *times;   /* Their times in milliseconds; NULL in a log without times. */

    int32_t *train_lengths;   /* [users] a user's first so many events are for training. */
    int32_t *valid_positions; /* [users] the target's place in the user's events, or -1. */
    int32_t *test_positions;  /* [users] likewise. */
} sr_dataset;

/* Reads a database under a protocol, whose text must outlive the dataset. */
sr_status sr_dataset_load(sr_dataset **dataset, const char *path, const sr_protocol *protocol,
                          const sr_reporter *reporter, sr_error *error);

/* Makes a dataset of the same events under the `last` split. `source` must outlive it. */
sr_status sr_dataset_hold_out(sr_dataset **dataset, const sr_dataset *source, sr_error *error);

void sr_dataset_free(sr_dataset *dataset);

static inline sr_sequences sr_dataset_training(const sr_dataset *dataset) {
    return (sr_sequences){dataset->users.names.count, dataset->offsets, dataset->train_lengths,
                          dataset->events, dataset->times};
}

#endif
