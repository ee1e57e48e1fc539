/* The Markov baseline: how often, and how closely, each item followed each other in training. */
#ifndef SEQREC_MODELS_TRANSITIONS_H
#define SEQREC_MODELS_TRANSITIONS_H

#include "core/memory.h"
#include "core/sequences.h"
#include "models/settings.h"

/* A sparse items x items matrix, by rows. */
typedef struct sr_transitions {
    int64_t *offsets;   /* [items + 1] */
    int32_t *followers; /* Rising within a row. */
    float *strengths;
} sr_transitions;

sr_status sr_transitions_count(sr_transitions *transitions, const sr_sequences *training,
                               int64_t items, const sr_model_settings *settings, sr_error *error);

/* Adds to `scores` [items] what follows the last few items of a history. */
void sr_transitions_score(float *scores, const sr_transitions *transitions, const int32_t *history,
                          int64_t length, const sr_model_settings *settings);

void sr_transitions_free(sr_transitions *transitions);

#endif
