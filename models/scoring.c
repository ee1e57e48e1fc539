#include "models/scoring.h"

const sr_setting sr_scoring_table[] = {
    SR_PENALTY_SETTING(offsetof(sr_scoring, popularity_penalty)),
    {"catalogue", SR_CHOICE, offsetof(sr_scoring, catalogue), "log",
     "rank the items of the log, or also those that have only tags", .choices = SR_CATALOGUE_WORDS},
    {0},
};
