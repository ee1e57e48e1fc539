/* From ranked cases to the result that sr_evaluation describes, whoever did the ranking. */
#ifndef SEQREC_EVAL_RESULT_H
#define SEQREC_EVAL_RESULT_H

#include "eval/evaluate.h"

typedef enum sr_ranked_by { SR_RANKED_FULL, SR_RANKED_SAMPLED, SR_RANKED_LISTS } sr_ranked_by;

typedef struct sr_result_source {
    const char *model;
    sr_ranked_by ranked_by;
    const char *query_time;     /* Or NULL. */
    bool item_features;         /* Unread for lists. */
    const int32_t *best_places; /* [items] as sr_cases_rank leaves them; unread when sampled. */
    const sr_dataset *dataset;
    const sr_eval_settings *settings;
    const sr_reporter *reporter;
} sr_result_source;

/* Sets the slices and the result of an evaluation whose cases are ranked. */
sr_status sr_evaluation_finish(sr_evaluation *evaluation, const sr_result_source *source,
                               sr_error *error);

#endif
