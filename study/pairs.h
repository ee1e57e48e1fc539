/* Chooses the pairs of a board's entries that are compared, and compares them. */
#ifndef SEQREC_STUDY_PAIRS_H
#define SEQREC_STUDY_PAIRS_H

#include "study/board.h"

/* Adds each BFT model against its backbone, the pairs in `asked`, and the two best entries. `asked`
 * is an array of [A, B], each a model's name or an entry's label. */
sr_status sr_pairs_add(sr_board *board, const json_t *asked, sr_error *error);

/* Whether the board has two entries for such an [A, B]. */
bool sr_pairs_possible(const sr_board *board, const json_t *names);

/* The settings, other than BFT's own, in which `entry` differs from `other`. */
sr_phrase sr_pairs_confounders(const sr_entry *entry, const sr_entry *other);

/* Whether the corrected p-value is below 0.05. */
static inline bool sr_difference_significant(const sr_difference *difference) {
    return difference->p_holm < 0.05;
}

#endif
