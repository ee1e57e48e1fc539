/* Aligned text tables for people. */
#ifndef SEQREC_CORE_TABLE_H
#define SEQREC_CORE_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#include "core/strings.h"

/* Start one as `sr_table table = {.alignment = "lrr"}`, then add its cells row by row. */
typedef struct sr_table {
    const char *alignment; /* One letter a column, l or r; at most 64. */
    sr_strings cells;
    bool out_of_memory;
} sr_table;

void sr_table_add(sr_table *table, const char *format, ...) SR_PRINTF(2, 3);

/* Writes the table and releases it. */
sr_status sr_table_print(FILE *out, sr_table *table, sr_error *error);

/* Writes text with control characters spelled as \xNN, so that it cannot steer a terminal. Returns
 * the number of characters; `out` may be NULL to only count them. */
int sr_text_print(FILE *out, const char *text);

#endif
