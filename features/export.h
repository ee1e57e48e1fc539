/* A dataset as CSV, so that other tools can train and be tested on exactly our events. */
#ifndef SEQREC_FEATURES_EXPORT_H
#define SEQREC_FEATURES_EXPORT_H

#include <stdio.h>

#include "features/dataset.h"

/* Writes `user,item,time,part` in sequence order, after any noise. Times are in milliseconds, and
 * empty in a log without them. The caller checks the stream. */
void sr_dataset_export(FILE *out, const sr_dataset *dataset);

#endif
