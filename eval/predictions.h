/* Evaluates another tool's top-k lists under our protocol and slices. */
#ifndef SEQREC_EVAL_PREDICTIONS_H
#define SEQREC_EVAL_PREDICTIONS_H

#include "eval/evaluate.h"

/* Reads a CSV of `user,rank,item,score`; docs/evaluation.md has the rules. A target that is not in
 * its user's list, or whose user has none, is a miss. The result's "model" is `name`, its "mrr" is
 * null, and it also has "predictions": counts of what was odd about the lists. Lists cannot be
 * ranked again, so --sampled-negatives, --max-history and --popularity-penalty are usage errors. */
sr_status sr_evaluate_predictions(sr_evaluation *evaluation, const char *path, const char *name,
                                  const sr_dataset *dataset, const sr_eval_settings *settings,
                                  const sr_reporter *reporter, sr_error *error);

#endif
