/* The processes ("ranks") of one MPI job, and what they do together. Everywhere, a NULL cluster
 * stands for a process that works alone.
 *
 * All ranks make the calls that take an error, in the same order. Each begins with a roll call, so
 * a rank that fails need not tell the others: it returns its error as usual, up to sr_cluster_end,
 * and the call in which they wait for it fails with that error. From then on every call fails at
 * once. */
#ifndef SEQREC_CLUSTER_CLUSTER_H
#define SEQREC_CLUSTER_CLUSTER_H

#include <jansson.h>
#include <stdbool.h>

#include "cluster/transport.h"
#include "core/memory.h"

enum { SR_HOST_SIZE = 72 };

typedef struct sr_cluster {
    const sr_transport *transport;
    int rank, size;
    char host[SR_HOST_SIZE];
    int seat;       /* This rank's place among those on its machine, from 0. */
    int neighbours; /* The ranks on this machine, itself among them. */
    int rivals;     /* Those of them that may run on its processors. */
    int processors; /* Those that any of them may run on. */

    sr_status failure; /* SR_OK until a rank has failed. */
    sr_error reason;
} sr_cluster;

static inline int sr_cluster_size(const sr_cluster *cluster) {
    return cluster ? cluster->size : 1;
}

/* Whether this is the rank that writes files and results. */
static inline bool sr_cluster_leads(const sr_cluster *cluster) {
    return !cluster || cluster->rank == 0;
}

typedef struct sr_share {
    int64_t first, end;
} sr_share;

/* This rank's run of `count` things. The runs cover each thing once, and some may be empty. */
static inline sr_share sr_cluster_share(const sr_cluster *cluster, int64_t count) {
    int64_t rank = cluster ? cluster->rank : 0, size = sr_cluster_size(cluster);
    return (sr_share){count * rank / size, count * (rank + 1) / size};
}

/* Gives all ranks one outcome from their own: the failure of the lowest rank that has one, or else
 * SR_STOPPED if any was stopped. Unlike a failure, a stop leaves the cluster working. */
sr_status sr_cluster_agree(sr_cluster *cluster, sr_status status, sr_error *error);

/* The same, as a rank's last call. It also fails if another rank has not come to its end. */
sr_status sr_cluster_end(sr_cluster *cluster, sr_status status, sr_error *error);

/* Replaces `values` [count] with their reduction over the ranks. */
sr_status sr_cluster_reduce(sr_cluster *cluster, void *values, int64_t count,
                            sr_reduction reduction, sr_error *error);

/* Gives every rank the leader's bytes. */
sr_status sr_cluster_broadcast(sr_cluster *cluster, void *bytes, int64_t size, sr_error *error);

/* Gives every rank a new copy of the leader's `value`, or NULL if that is NULL. */
sr_status sr_cluster_broadcast_json(sr_cluster *cluster, json_t **copy, const json_t *value,
                                    sr_error *error);

/* Fails, naming a member that differs, unless `object` is the same on every rank. Takes the object,
 * and NULL as out of memory. A rank whose object differs fails first, and the rest at their next
 * call. */
sr_status sr_cluster_compare(sr_cluster *cluster, json_t *object, sr_error *error);

#endif
