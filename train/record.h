/* The record of a run: its options, with the defaults that depend on the model and the data. */
#ifndef SEQREC_TRAIN_RECORD_H
#define SEQREC_TRAIN_RECORD_H

#include "train/options.h"

/* Makes the record (see sr_model) of the model that these options would train, with every "auto"
 * resolved; says what it chose. Two runs do the same work exactly when their records are equal. */
sr_status sr_train_record(json_t **record, const sr_model_kind *kind, const sr_dataset *dataset,
                          const sr_train_options *options, const sr_reporter *reporter,
                          sr_error *error);

#endif
