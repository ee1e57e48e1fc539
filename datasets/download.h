/* Downloads that are resumed, retried and verified. */
#ifndef SEQREC_DATASETS_DOWNLOAD_H
#define SEQREC_DATASETS_DOWNLOAD_H

#include <stdint.h>

#include "core/progress.h"

typedef struct sr_download {
    const char *address; /* http, https or file. */
    const char *path;    /* In a folder that exists. */
    const char *sha256;  /* In hexadecimal, or NULL. */
    int64_t retries;     /* After attempts that got no further. */
    bool not_found;      /* Set on failure: the server has no such file. */
} sr_download;

/* Makes `path` hold the file, unless it already does. It appears only when it is whole and its
 * checksum holds; until then the bytes are in PATH.part, from which a later call goes on. */
sr_status sr_download_run(sr_download *download, const sr_reporter *reporter, sr_error *error);

#endif
