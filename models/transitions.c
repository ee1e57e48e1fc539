#include "models/transitions.h"

#include <stdlib.h>

/* An event, and how many training events of its user follow it. */
typedef struct occurrence {
    int64_t event;
    int64_t following;
} occurrence;

typedef struct counter {
    int64_t *ends; /* [items + 1] where each item's occurrences end. */
    occurrence *occurrences;
    float *row; /* [items] the strengths of the row being counted; otherwise zeros. */
    int64_t followers_capacity, strengths_capacity;
} counter;

/* A counting sort of the training events by item. */
static sr_status group_by_item(counter *work, const sr_sequences *training, int64_t items,
                               sr_error *error) {
    for (int64_t s = 0; s < training->count; s++)
        for (int64_t i = 0; i < training->lengths[s]; i++)
            work->ends[training->items[training->starts[s] + i] + 1]++;
    for (int64_t item = 0; item < items; item++)
        work->ends[item + 1] += work->ends[item];
    work->occurrences = sr_allocate(work->ends[items], sizeof *work->occurrences);
    if (!work->occurrences)
        return SR_NO_MEMORY(error);
    for (int64_t s = 0; s < training->count; s++)
        for (int64_t i = 0; i < training->lengths[s]; i++) {
            int64_t event = training->starts[s] + i;
            work->occurrences[work->ends[training->items[event]]++] =
                (occurrence){event, training->lengths[s] - 1 - i};
        }
    return SR_OK;
}

static sr_status count_row(sr_transitions *transitions, counter *work, int64_t item,
                           const int32_t *events, const sr_model_settings *settings,
                           sr_error *error) {
    int64_t first = transitions->offsets[item], count = first;
    for (int64_t i = item ? work->ends[item - 1] : 0; i < work->ends[item]; i++) {
        int64_t reach = sr_min(work->occurrences[i].following, settings->markov_order);
        SR_TRY(sr_reserve(&transitions->followers, &work->followers_capacity, count + reach,
                          sizeof(int32_t), error));
        float weight = 1;
        for (int64_t gap = 1; gap <= reach; gap++) {
            int32_t follower = events[work->occurrences[i].event + gap];
            if (work->row[follower] == 0)
                transitions->followers[count++] = follower;
            work->row[follower] += weight;
            weight *= (float)settings->markov_decay;
        }
    }
    SR_TRY(sr_reserve(&transitions->strengths, &work->strengths_capacity, count, sizeof(float),
                      error));
    if (count > first)
        count = first + sr_sort_unique(transitions->followers + first, count - first);
    for (int64_t i = first; i < count; i++) {
        transitions->strengths[i] = work->row[transitions->followers[i]];
        work->row[transitions->followers[i]] = 0;
    }
    transitions->offsets[item + 1] = count;
    return SR_OK;
}

sr_status sr_transitions_count(sr_transitions *transitions, const sr_sequences *training,
                               int64_t items, const sr_model_settings *settings, sr_error *error) {
    counter work = {.ends = sr_allocate(items + 1, sizeof(int64_t)),
                    .row = sr_allocate(items, sizeof(float))};
    transitions->offsets = sr_allocate(items + 1, sizeof *transitions->offsets);
    sr_status status = work.ends && work.row && transitions->offsets
                           ? group_by_item(&work, training, items, error)
                           : SR_NO_MEMORY(error);
    for (int64_t item = 0; status == SR_OK && item < items; item++)
        status = count_row(transitions, &work, item, training->items, settings, error);
    free(work.ends);
    free(work.occurrences);
    free(work.row);
    return status;
}

void sr_transitions_score(float *scores, const sr_transitions *transitions, const int32_t *history,
                          int64_t length, const sr_model_settings *settings) {
    float weight = 1;
    for (int64_t back = 1; back <= sr_min(length, settings->markov_order); back++) {
        int32_t item = history[length - back];
        for (int64_t i = transitions->offsets[item]; i < transitions->offsets[item + 1]; i++)
            scores[transitions->followers[i]] += weight * transitions->strengths[i];
        weight *= (float)settings->markov_decay;
    }
}

void sr_transitions_free(sr_transitions *transitions) {
    free(transitions->offsets);
    free(transitions->followers);
    free(transitions->strengths);
    *transitions = (sr_transitions){0};
}
