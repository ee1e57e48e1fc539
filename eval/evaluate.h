/* Evaluates a model on a dataset, and states the result. */
#ifndef SEQREC_EVAL_EVALUATE_H
#define SEQREC_EVAL_EVALUATE_H

#include "eval/metrics.h"
#include "eval/ranker.h"

/* Release one with sr_evaluation_free, even after a failure. */
typedef struct sr_evaluation {
    sr_cases cases;
    sr_slices slices;
    /* {"model", "dataset", "synthetic", "fingerprint", "protocol", "evaluation" (the settings),
     *  "ranking": "full", "sampled" or "lists",
     *  "query_time": "last" or "next"; null unless the model reads times,
     *  "item_features": whether the model used tags; null for lists,
     *  "overall": {"n", METRICS, "coverage@K"...},
     *  "slices": {"item_frequency": [{"name", "min", "max", "n", METRICS}], "history_length": []},
     *  "unseen": {"name", "n", METRICS},
     *  "cross": [{"name", "item_frequency", "history_length" (the two names), "n", METRICS}],
     *  "repeat_targets": {"n", "share"}, "users_without_history"}
     * METRICS are "hr@K" and "ndcg@K" for each cut-off, and "mrr". What cannot be had is null. */
    json_t *result;
} sr_evaluation;

/* Reads the protocol under which a model must be evaluated; its text is borrowed from the model.
 * Refuses a model that was trained on everything. */
sr_status sr_evaluation_protocol(sr_protocol *protocol, const sr_model *model, sr_error *error);

/* Refuses a model that was trained on other data. --seen is the dataset's, not the model's. */
sr_status sr_evaluate(sr_evaluation *evaluation, const sr_rank_job *job, sr_error *error);

void sr_evaluation_free(sr_evaluation *evaluation);

#endif
