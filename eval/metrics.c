#include "eval/metrics.h"

#include <stdio.h>

double sr_metric_value(sr_metric metric, int32_t rank) {
    if (rank < 1)
        return 0;
    if (metric.kind == SR_MRR)
        return 1.0 / rank;
    if (rank > metric.k)
        return 0;
    return metric.kind == SR_HR ? 1 : 1 / log2(rank + 1.0);
}

double sr_metric_mean(sr_metric metric, const sr_cases *cases, const sr_slice *slice) {
    double sum = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < cases->count; i++)
        if (!slice || sr_slice_holds(slice, &cases->at[i])) {
            sum += sr_metric_value(metric, cases->at[i].rank);
            count++;
        }
    return count ? sum / count : NAN;
}

sr_metric_key sr_metric_spell(sr_metric metric) {
    sr_metric_key key = {"mrr"};
    if (metric.kind != SR_MRR)
        snprintf(key.text, sizeof key.text, "%s@%d", metric.kind == SR_HR ? "hr" : "ndcg",
                 metric.k);
    return key;
}
