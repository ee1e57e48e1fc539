/* Writes a table as HTML, Markdown or LaTeX, cell by cell and row by row. */
#ifndef SEQREC_STUDY_SHEET_H
#define SEQREC_STUDY_SHEET_H

#include <stdbool.h>

#include "study/markup.h"
#include "study/phrase.h"

/* Start one as `{out, markup}`; it then serves for any number of tables. */
typedef struct sr_sheet {
    FILE *out;
    sr_markup markup;
    sr_phrase alignment;
    int cells; /* Written so far. */
} sr_sheet;

/* `alignment` has one letter a column, l or r. The first row is the header. */
void sr_sheet_open(sr_sheet *sheet, const char *alignment, const char *caption);
void sr_sheet_close(sr_sheet *sheet);

/* Text, with an aside in smaller type unless that is empty. */
void sr_sheet_text(sr_sheet *sheet, const char *text, const char *aside);

/* A number that is already spelled, or "n/a", with its deviation unless that is NaN. */
void sr_sheet_number(sr_sheet *sheet, const char *number, double deviation, bool bold);

#endif
