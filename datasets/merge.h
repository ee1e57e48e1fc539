/* Turning a draft into rows. */
#ifndef SEQREC_DATASETS_MERGE_H
#define SEQREC_DATASETS_MERGE_H

#include "datasets/draft.h"

/* Adds a draft to a database in one transaction, and counts in `*added` the events that are not
 * repeats. */
sr_status sr_store_merge(int64_t *added, sr_store *store, const sr_draft *draft,
                         const sr_reporter *reporter, sr_error *error);

#endif
