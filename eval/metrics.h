/* Metrics of a target's rank, and their means over slices. */
#ifndef SEQREC_EVAL_METRICS_H
#define SEQREC_EVAL_METRICS_H

#include "eval/slices.h"

typedef enum sr_metric_kind { SR_HR, SR_NDCG, SR_MRR } sr_metric_kind;

typedef struct sr_metric {
    sr_metric_kind kind;
    int32_t k; /* The cut-off. MRR has none. */
} sr_metric;

/* What one case scores. Rank 0 is a miss. */
double sr_metric_value(sr_metric metric, int32_t rank);

/* The mean over a slice, or over all the cases if it is NULL; NaN over none. */
double sr_metric_mean(sr_metric metric, const sr_cases *cases, const sr_slice *slice);

typedef struct sr_metric_key {
    char text[24];
} sr_metric_key;

/* As results spell it: "hr@10", "ndcg@10", "mrr". */
sr_metric_key sr_metric_spell(sr_metric metric);

#endif
