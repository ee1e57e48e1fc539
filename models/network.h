/* A whole network on one lane of a device: the input, output and loss that all encoders share,
 * around the model's encoder. */
#ifndef SEQREC_MODELS_NETWORK_H
#define SEQREC_MODELS_NETWORK_H

#include "models/net.h"

typedef struct sr_network sr_network;

/* Declares and lays out a new model's weights. Settings that its encoder cannot take are a usage
 * error. */
sr_status sr_network_declare(sr_model *model, sr_error *error);

/* All that it points to must outlive the network. */
typedef struct sr_network_plan {
    const sr_model *model;
    const sr_device *device;
    sr_batch_size capacity; /* Its window is the model's max_len. */
    float *weights;         /* [count] in the device's memory. */
    float *gradients;       /* [count + 1] likewise, the last for the loss; NULL for inference. */
} sr_network_plan;

sr_status sr_network_create(sr_network **network, const sr_network_plan *plan, sr_error *error);
void sr_network_free(sr_network *network);

/* Copies a host batch, with at least one pick, to the device. */
void sr_network_load(sr_network *network, const sr_batch *batch);

/* In the device's memory, until the network's next run. The logits are queries . table rows. */
typedef struct sr_network_outputs {
    sr_tensor queries; /* [picks, D] */
    sr_tensor table;   /* [V, D] */
    const sr_tracking *tracking;
} sr_network_outputs;

/* Runs the loaded batch. In training, adds its loss and gradients to the plan's. In inference, the
 * weights must not change after the first run. */
sr_network_outputs sr_network_run(sr_network *network);

#endif
