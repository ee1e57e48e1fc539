/* Datasets for tests, and reading their results. */
#ifndef SEQREC_TESTS_PROTOCOL_H
#define SEQREC_TESTS_PROTOCOL_H

#include "features/dataset.h"
#include "tests/support/database.h"

/* Resets a table's values, then applies flags: a name, its value, and so on until NULL. */
void apply_flags(const sr_setting *table, void *values, const char *const *flags);
#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Reads "d.db" under the protocol of these flags, which may be NULL. */
sr_status try_dataset(sr_dataset **dataset, const char *const *flags, sr_error *error);
sr_dataset *load_dataset(const char *const *flags);

/* Makes "d.db", without times, from "u1:abc u2:ba": a user's items are single letters. */
void make_letter_database(const char *sequences);

/* The value or number at a path such as "slices.item_frequency.0.n", which must exist. */
json_t *json_at(json_t *value, const char *path);
double number_at(json_t *value, const char *path);

#endif
