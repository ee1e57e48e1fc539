/* What the MPI module exports. All calls come from one thread, and all ranks make the same ones. If
 * one fails, MPI ends the whole job. */
#ifndef SEQREC_CLUSTER_TRANSPORT_H
#define SEQREC_CLUSTER_TRANSPORT_H

#include <stdint.h>

#define SR_TRANSPORT_FILE "libseqrec-mpi.so"
#define SR_TRANSPORT_SYMBOL "sr_mpi"

typedef enum sr_reduction {
    SR_SUM_FLOATS,
    SR_MAX_INT32S,
    /* Bitwise or, which gathers: each rank fills its own part of a block that started as zeros. */
    SR_MERGE_BYTES,
} sr_reduction;

typedef struct sr_transport {
    const char *version;
    void (*start)(int *rank, int *size);
    void (*finish)(void);
    /* SR_MAX_INT32S over a few values, where the wait may be long: it soon stops spinning. */
    void (*meet)(int32_t *values, int count);
    void (*reduce)(void *values, int64_t count, sr_reduction reduction);
    void (*broadcast)(void *bytes, int64_t size, int from);
} sr_transport;

#endif
