/* How the tables, charts and findings name things, so that they all agree. */
#ifndef SEQREC_STUDY_WORDS_H
#define SEQREC_STUDY_WORDS_H

#include "study/board.h"

/* The board's label, and "(synthetic)" if its data is. */
sr_phrase sr_words_board(const sr_board *board);

/* "full" or "sampled". */
const char *sr_words_ranking(const sr_board *board);

/* "test" or "validation". */
const char *sr_words_part(const sr_board *board);

/* "NDCG@10", or "sampled NDCG@10". */
sr_phrase sr_words_metric(const sr_board *board, int64_t metric);

/* "overall", "item Q0", "history Q3" or "unseen". */
sr_phrase sr_words_slice(const sr_slice *slice);

/* The bounds of a slice by item frequency or by history length; empty for the others. */
sr_range sr_words_slice_range(const sr_slice *slice);

/* Those bounds as "5-12", or "" where there are none. */
sr_phrase sr_words_bounds(const sr_slice *slice);

/* Four decimals, or "n/a". A difference has its sign. */
sr_phrase sr_words_score(double value);
sr_phrase sr_words_difference(double value);

/* "0.042", "<0.001" or "n/a". */
sr_phrase sr_words_p(double p);

/* "0.4s", "42s", "3m05s" or "n/a". */
sr_phrase sr_words_seconds(double seconds);

/* The number of seeds, or "-" for a baseline. */
sr_phrase sr_words_seeds(const sr_entry *entry);

/* What a pair's intervals reflect: "users and seeds" or "users only". */
const char *sr_words_over(const sr_pair *pair);

/* Where only one of the two reads item tags, a sentence that says so after a space; else "". */
sr_phrase sr_words_unequal_inputs(const sr_entry *a, const sr_entry *b);

/* Sentences on the targets, the ranking, tags and the query time: what a table's reader must know.
 */
sr_phrase sr_words_method(const sr_board *board);

#endif
