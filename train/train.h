/* Trains a model and writes its file. */
#ifndef SEQREC_TRAIN_TRAIN_H
#define SEQREC_TRAIN_TRAIN_H

#include "cluster/cluster.h"
#include "train/options.h"

typedef enum sr_resume {
    SR_START_AFRESH,
    SR_RESUME,         /* Go on from the checkpoint; one from another run is an error. */
    SR_RESUME_IF_SAME, /* Go on from the checkpoint if it is from the same run; else start afresh.
                        */
} sr_resume;

typedef struct sr_train_job {
    const sr_model_kind *kind; /* With `from`, it may be NULL. */
    const sr_dataset *dataset;
    const sr_train_options *options;
    const char *path; /* Written only on success; until then the state is in PATH.checkpoint. */
    sr_resume resume; /* With no checkpoint, every choice starts afresh. */
    const sr_reporter *reporter;
    const char *from;    /* The file of a model to go on from, or NULL. */
    const json_t *given; /* With `from`: an object whose keys name the settings that were given. */
    sr_cluster *cluster; /* Its ranks share each step. Only the leader reads or writes at `path`. */
} sr_train_job;

/* Returns SR_STOPPED, after a checkpoint, when the reporter asks. On success `*summary` is a new
 * object:
 *   {"model", "device", "ranks", "devices", "bytes_per_step", "exchange_seconds", "parameters",
 *    "loss", "item_features", "best_epoch", "valid_ndcg@10", "train_seconds",
 *    "epochs": [{"epoch", "loss", "targets", "train_seconds", "valid_ndcg@10", "valid_seconds"}]}
 * A validation score is null where there was none. A baseline has no epochs, and best_epoch 0.
 * Under --split none, "search_epochs" are those that chose the number of epochs. */
sr_status sr_train(json_t **summary, const sr_train_job *job, sr_error *error);

#endif
