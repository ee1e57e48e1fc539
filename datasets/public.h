/* The public datasets that can be fetched by name. */
#ifndef SEQREC_DATASETS_PUBLIC_H
#define SEQREC_DATASETS_PUBLIC_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sr_publisher {
    const char *address; /* Of the folder that the files are under, without a final slash. */
    const char *licence;
    const char *citation;
} sr_publisher;

typedef struct sr_public_dataset {
    char name[48];
    char description[96];
    const sr_publisher *publisher;
    char log[96];       /* A path under the publisher's address, a mirror's and the cache. */
    char items[96];     /* Likewise; empty if the log's archive holds the items. */
    const char *sha256; /* Of the log; NULL if none is published. */
} sr_public_dataset;

/* Gives the datasets one by one, from index 0; false after the last. */
bool sr_public_dataset_at(sr_public_dataset *dataset, int64_t index);

bool sr_public_dataset_find(sr_public_dataset *dataset, const char *name);

#endif
