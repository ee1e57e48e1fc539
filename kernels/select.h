/* Ranking from scores that are already on the host. */
#ifndef SEQREC_KERNELS_SELECT_H
#define SEQREC_KERNELS_SELECT_H

#include "kernels/backend.h"

/* Fills `top` [k] and returns the target's rank, by the rules of sr_ranking. `scores` is indexed by
 * item; only the items in the contest are read. */
int32_t sr_select(sr_scored *top, int64_t k, const float *scores, int64_t items,
                  const sr_contest *contest);

#endif
