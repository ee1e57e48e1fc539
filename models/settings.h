/* The settings that shape a model. */
#ifndef SEQREC_MODELS_SETTINGS_H
#define SEQREC_MODELS_SETTINGS_H

#include "core/settings.h"

enum { SR_MAX_LAYERS = 64 };

typedef enum sr_similarity { SR_SIMILARITY_DOT, SR_SIMILARITY_COSINE } sr_similarity;
typedef enum sr_query_time { SR_QUERY_TIME_LAST, SR_QUERY_TIME_NEXT } sr_query_time;
typedef enum sr_bft_prior { SR_PRIOR_ITEM, SR_PRIOR_FREQUENCY, SR_PRIOR_MLP } sr_bft_prior;

typedef struct sr_bft_settings {
    bool kriging, gain, jacobian, process_noise, gain_gradient;
    sr_bft_prior prior;
    double nu, s0;
} sr_bft_settings;

typedef struct sr_model_settings {
    int64_t dim, layers, heads, max_len;
    double dropout, input_dropout, attention_dropout;
    sr_switch item_features;
    sr_similarity similarity;
    double temperature;
    bool time_bias;
    sr_query_time query_time;
    sr_bft_settings bft;
    int64_t streams, sinkhorn_rounds;
    const char *blocks;
    int64_t markov_order;
    double markov_decay;
} sr_model_settings;

extern const sr_setting sr_model_settings_table[];

#endif
