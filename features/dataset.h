/* A log after the protocol: filtered, ordered, indexed and split. */
#ifndef SEQREC_FEATURES_DATASET_H
#define SEQREC_FEATURES_DATASET_H

#include "core/hash.h"
#include "core/ids.h"
#include "core/progress.h"
#include "core/sequences.h"
#include "features/protocol.h"

/* The held-out parts. */
typedef enum sr_part { SR_PART_TEST, SR_PART_VALID } sr_part;

typedef struct sr_dataset {
    sr_protocol protocol;
    uint64_t fingerprint; /* Of the events and their parts. */
    sr_dataset_facts facts;

    sr_ids users;         /* In the order of the ids' bytes. */
    sr_ids items;         /* The catalogue, likewise. */
    sr_strings titles;    /* One for each item, "" where unknown; or none at all. */
    sr_strings tags;      /* Likewise; an item's tags are separated by |. */
    int64_t *item_counts; /* [items] training events. */
    sr_unlogged unlogged; /* Those that the protocol left without events too. */

    int64_t *offsets; /* [users + 1] where each user's events start. */
    int32_t *events;  /* Their items, oldest first. */
    int32_t *logged;  /* The same before --noise; without noise, the same array. */
    int64_t *times;   /* Their times in milliseconds; NULL in a log without times. */

    int32_t *train_lengths;   /* [users] a user's first so many events are for training. */
    int32_t *valid_positions; /* [users] the target's place in the user's events, or -1. */
    int32_t *test_positions;  /* [users] likewise. */

    /* Indexed by sr_part. */
    int64_t targets[2];
    int64_t period_starts[2];   /* Under the time split, in milliseconds. */
    int64_t without_history[2]; /* Under the time split, users who first appear in the period. */

    const struct sr_dataset
        *source; /* If not NULL, it owns the ids, offsets, times and `logged`. */
} sr_dataset;

/* Reads a database under a protocol, whose text must outlive the dataset. */
sr_status sr_dataset_load(sr_dataset **dataset, const char *path, const sr_protocol *protocol,
                          const sr_reporter *reporter, sr_error *error);

/* The same from a log in memory. It takes the log's arrays: all that the caller may still do with
 * the log is sr_log_free. */
sr_status sr_dataset_from_log(sr_dataset **dataset, sr_log *log, const sr_protocol *protocol,
                              const sr_reporter *reporter, sr_error *error);

/* Makes a dataset of the same events under the `last` split. `source` must outlive it. */
sr_status sr_dataset_hold_out(sr_dataset **dataset, const sr_dataset *source, sr_error *error);

void sr_dataset_free(sr_dataset *dataset);

static inline sr_sequences sr_dataset_training(const sr_dataset *dataset) {
    return (sr_sequences){dataset->users.names.count, dataset->offsets, dataset->train_lengths,
                          dataset->events, dataset->times};
}

static inline const int32_t *sr_dataset_positions(const sr_dataset *dataset, sr_part part) {
    return part == SR_PART_TEST ? dataset->test_positions : dataset->valid_positions;
}

/* The fingerprint as records spell it. */
sr_fingerprint sr_dataset_fingerprint(const sr_dataset *dataset);

#endif
