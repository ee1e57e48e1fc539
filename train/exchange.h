/* Adds up a step's gradients over the ranks of a cluster. Each rank then makes the same update, so
 * weights never travel. A GPU's gradients go through the host. */
#ifndef SEQREC_TRAIN_EXCHANGE_H
#define SEQREC_TRAIN_EXCHANGE_H

#include "cluster/cluster.h"
#include "kernels/device.h"

/* What follows each lane's gradients, as in sr_update. The first is its loss. */
enum { SR_LOSS_FLOATS = 16 };

/* Start one zeroed, with its first two members set. */
typedef struct sr_exchange {
    sr_cluster *cluster;
    const sr_device *device;
    int64_t steps, bytes; /* So far; the bytes are those of the blocks that were summed. */
    double seconds;       /* Waiting for slower ranks included. */
    float *staging;
    int64_t staging_capacity;
} sr_exchange;

/* Leaves the gradients and loss of all lanes of all ranks in the first lane, and 0 in the others.
 */
sr_status sr_exchange_sum(sr_exchange *exchange, const sr_update *update, sr_error *error);

void sr_exchange_free(sr_exchange *exchange);

#endif
