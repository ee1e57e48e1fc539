/* The protocol: how a log is filtered, ordered and split, and what a ranking leaves out. */
#ifndef SEQREC_FEATURES_PROTOCOL_H
#define SEQREC_FEATURES_PROTOCOL_H

#include "core/settings.h"

typedef enum sr_split { SR_SPLIT_LAST, SR_SPLIT_TIME, SR_SPLIT_NONE } sr_split;
typedef enum sr_ties { SR_TIES_FILE, SR_TIES_ITEM, SR_TIES_SHUFFLE } sr_ties;
typedef enum sr_seen { SR_SEEN_EXCLUDE, SR_SEEN_KEEP } sr_seen;

typedef struct sr_protocol {
    int64_t min_count;
    double min_rating;
    const char *event_types;
    sr_ties ties;
    sr_split split;
    sr_seen seen;
} sr_protocol;

extern const sr_setting sr_protocol_table[];

#endif
