/* A model: its kind, settings, catalogue and what it learned. Nothing changes it once it is trained
 * or loaded, so any number of threads may share one. */
#ifndef SEQREC_MODELS_MODEL_H
#define SEQREC_MODELS_MODEL_H

#include "core/ids.h"
#include "models/registry.h"
#include "models/transitions.h"
#include "models/weights.h"

enum { SR_MODEL_FORMAT_VERSION = 1 };

typedef struct sr_model {
    /* Where it came from: {"model", "settings", "training", "protocol", "fingerprint",
     * "has_times"}, and once it is trained "best_epoch" and "seqrec_version". The three tables of
     * settings are as sr_settings_to_json writes them; the fingerprint is 16 hexadecimal digits. */
    json_t *record;
    const sr_model_kind *kind;
    sr_model_settings settings;
    bool reads_times; /* Whether a history must come with times. */

    sr_ids items;         /* Indexed as in the dataset that it was trained on. */
    sr_strings titles;    /* One for each item, "" where unknown; or none at all. */
    int64_t *item_counts; /* [items] training events. */
    int64_t logged_items; /* The first so many are the log's. The rest have only tags. */

    sr_weights weights;         /* Empty for a baseline. */
    sr_transitions transitions; /* Empty unless the kind counts them. */
    uint64_t checksum;          /* Of the file that it was loaded from: names this version of it. */
} sr_model;

typedef struct sr_catalogue {
    const sr_strings *ids;
    const sr_strings *titles; /* May be NULL or empty. */
    const int64_t *counts;
} sr_catalogue;

/* Makes a model with its weights declared but not yet allocated, from a record with at least
 * "model" and "settings", none of them left to "auto". Copies the record and the catalogue. */
sr_status sr_model_create(sr_model **model, const json_t *record, const sr_catalogue *catalogue,
                          sr_error *error);

void sr_model_free(sr_model *model);

static inline int64_t sr_model_item_count(const sr_model *model) {
    return model->items.names.count;
}

/* Replaces `path` atomically with one safetensors file. */
sr_status sr_model_save(const sr_model *model, const char *path, sr_error *error);

/* Refuses a file that is damaged, or from a newer format version. */
sr_status sr_model_load(sr_model **model, const char *path, sr_error *error);

/* Returns a new object: the record, with "format_version", "items", "parameters" and "checksum". */
json_t *sr_model_describe(const sr_model *model);

#endif
