/* Tells whether a launcher such as mpirun started this process, and joins it to the others. */
#ifndef SEQREC_CLUSTER_LAUNCH_H
#define SEQREC_CLUSTER_LAUNCH_H

#include "cluster/cluster.h"

typedef struct sr_launch {
    int rank, size; /* 0 and 1 without a launcher, or with SEQREC_ALONE in the environment. */
    bool bound;     /* Whether mpirun tied the process to some of the machine's processors. */
} sr_launch;

/* Reads the environment, and nothing else. */
sr_launch sr_launch_detect(void);

/* Loads MPI and meets the other ranks. After success, call sr_cluster_end and sr_cluster_leave. */
sr_status sr_cluster_join(sr_cluster *cluster, sr_launch launch, sr_error *error);

/* Waits for the other ranks. Print before this: once one rank has exited with an error, the
 * launcher kills the rest. */
void sr_cluster_leave(sr_cluster *cluster);

#endif
