/* Optimiser steps on a device: a batch of windows in, updated weights out.
 *
 * On the host, a batch is cut into shards that stay in cache, and each lane runs its own run of
 * them with its own gradients; the lanes meet only for the update. On a GPU, the batch is padded to
 * one of a few sizes, and the step recorded for that size is replayed. */
#ifndef SEQREC_TRAIN_OPTIMISER_H
#define SEQREC_TRAIN_OPTIMISER_H

#include "features/windows.h"
#include "models/model.h"
#include "train/options.h"

typedef struct sr_optimiser sr_optimiser;

/* Starts from the model's weights. All that it is given must outlive it. */
sr_status sr_optimiser_create(sr_optimiser **optimiser, const sr_model *model,
                              const sr_windows *windows, const sr_train_settings *settings,
                              const sr_device *device, sr_error *error);
void sr_optimiser_free(sr_optimiser *optimiser);

/* Takes the `step`th step, from 1, on the windows from place `first` up to `end` of the order, and
 * adds the number of their targets to `*targets`. It may return before the device has finished. */
sr_status sr_optimiser_step(int64_t *targets, sr_optimiser *optimiser, int64_t step, int64_t first,
                            int64_t end, uint64_t key, sr_error *error);

/* The running sum of the targets' losses. Reading it waits for the device. */
sr_status sr_optimiser_read_loss(double *total, const sr_optimiser *optimiser, sr_error *error);
void sr_optimiser_write_loss(sr_optimiser *optimiser, double total);

/* Copies `count` blocks, starting with `first`, to the host. */
sr_status sr_optimiser_read(float *blocks, const sr_optimiser *optimiser, int first, int count,
                            sr_error *error);

/* Replaces all the blocks. */
void sr_optimiser_write(sr_optimiser *optimiser, const float *blocks);

#endif
