/* The report: one HTML page that needs no other file, no script and no network. */
#ifndef SEQREC_STUDY_PAGE_H
#define SEQREC_STUDY_PAGE_H

#include <stdio.h>

#include "study/results.h"

sr_status sr_page_write(FILE *out, const sr_results *results, sr_error *error);

#endif
