/* A model: its kind, settings, items and what it learned. Nothing changes it once it is trained or
 * loaded, so any number of threads may share one. */
#ifndef SEQREC_MODELS_MODEL_H
#define SEQREC_MODELS_MODEL_H

#include "core/items.h"
#include "core/progress.h"
#include "models/family.h"

/* Follows the name of a model with a second stage: in messages, --models, folders and reports. */
#define SR_RERANK_SUFFIX "+rerank"

typedef struct sr_model {
    /* Where it came from: {"model", "settings", "training", "protocol", "fingerprint",
     * "has_times"}; where they apply, "tags_fingerprint", "from" and "reranker"; and once it is
     * trained "best_epoch", "logged_items", "window", "newest_time" and "seqrec_version". The three
     * tables of settings are as sr_settings_to_json writes them; a fingerprint is 16 hexadecimal
     * digits. */
    json_t *record;
    const sr_model_kind *kind;
    sr_model_settings settings;
    sr_items items;    /* The logged ones are numbered as in the dataset that it was trained on. */
    float *popularity; /* [items] their counts. */
    float *log_counts; /* [items + 1] ln(1 + count), and 0 for MASK. */
    double most_count; /* The greatest count, or 1. */

    /* Its family sets these. */
    int64_t window;       /* It reads at most so many of a history's latest events. */
    bool reads_times;     /* Whether a history must come with times. */
    bool needs_next_time; /* Whether a query must have the time of the event to predict. */
    bool answers_empty;   /* Whether it scores an empty history. */
    int64_t parameters;
    sr_timeline timeline; /* The training events, if it asked for any half-life. */
    void *learned;

    const sr_stage *stage; /* NULL unless it has a second stage. */
    void *second;

    uint64_t checksum;  /* Of the file that it was loaded from: names this version of it. */
    int format_version; /* Of that file. */

    /* In a wide model. It has its base's timeline's half-lives, and counts nothing. */
    const struct sr_model *base;
    bool *blank; /* [its new items] those of which it knows no term. */
} sr_model;

/* Makes a model that has yet to learn, from a record with at least "settings", none of them left to
 * "auto". Copies the record, and takes the contents of `items`, even if it fails. */
sr_status sr_model_create(sr_model **model, const sr_model_kind *kind, const json_t *record,
                          sr_items *items, sr_error *error);

sr_status sr_model_fit(sr_model *model, const sr_trainer *trainer, sr_error *error);

/* Makes a wide model: a trained one over today's catalogue. `items` starts with the base's own, in
 * their order, and its contents are taken even after a failure. Those keep all that the base
 * learned, and each new item is known by its entry in `terms`, which are separated by |. The base
 * must outlive it, and it cannot be saved. */
sr_status sr_model_widen(sr_model **wide, const sr_model *base, sr_items *items,
                         const sr_strings *terms, sr_error *error);

/* Whether it can rank an item for its events alone. */
static inline bool sr_model_follows_events(const sr_model *model) {
    return model->timeline.fades > 0;
}

/* Whether it scores a history of that length. */
static inline bool sr_model_answers(const sr_model *model, int64_t length) {
    return length > 0 || (model->answers_empty && !model->stage);
}

/* Fills `scores` [items] for a history that it does not: with trends, if it follows events, and
 * otherwise with training counts. */
void sr_model_fall_back(float *scores, const sr_model *model, sr_clock clock);

/* Whether it can make anything of the item in a history. */
bool sr_model_understands(const sr_model *model, int32_t item);

/* Overwrites `scores` [items] with how much each is like that item; popularity breaks ties. Returns
 * false if the model has nothing to say of it. */
bool sr_model_similar(float *scores, const sr_model *model, int32_t item);

/* Drops its second stage, if it has one. */
void sr_model_drop_stage(sr_model *model);

void sr_model_free(sr_model *model);

static inline int64_t sr_model_item_count(const sr_model *model) {
    return sr_items_count(&model->items);
}

/* Whether it went on from a model that was trained with no events held out. */
static inline bool sr_model_inherits_targets(const sr_model *model) {
    return json_is_true(json_object_get(json_object_get(model->record, "from"), "saw_all_events"));
}

/* Whether a switch among its record's training settings is on. */
static inline bool sr_model_trained_with(const sr_model *model, const char *key) {
    return json_is_true(json_object_get(json_object_get(model->record, "training"), key));
}

/* Whether it, or a model that it went on from, has trained on its own validation events. */
static inline bool sr_model_saw_validation(const sr_model *model) {
    return sr_model_trained_with(model, "refit") || sr_model_inherits_targets(model) ||
           json_is_true(json_object_get(json_object_get(model->record, "from"), "saw_validation"));
}

/* Warns if the model is ill suited to lists that rank a history's own items, or to those that do
 * not. Returns whether it is, with a NULL reporter too. */
bool sr_model_warn_of_seen(const sr_model *model, bool ranks_seen, const sr_reporter *reporter);

/* Returns a new object: the record, with "format_version", "items", "parameters" and "checksum". */
json_t *sr_model_describe(const sr_model *model);

#endif
