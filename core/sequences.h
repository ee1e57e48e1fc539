/* A view of users' event sequences, oldest first. */
#ifndef SEQREC_CORE_SEQUENCES_H
#define SEQREC_CORE_SEQUENCES_H

#include <stdint.h>

/* Sequence s is the `lengths[s]` events from `starts[s]`; it may be empty. */
typedef struct sr_sequences {
    int64_t count;
    const int64_t *starts;  /* [count] */
    const int32_t *lengths; /* [count] */
    const int32_t *items;
    const int64_t *times; /* Milliseconds; NULL in data without times. */
} sr_sequences;

#endif
