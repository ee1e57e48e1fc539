/* The bytes of a file or of standard input, unpacked: gzip, xz, zstd, bzip2, zip and tar. */
#ifndef SEQREC_INGEST_SOURCE_H
#define SEQREC_INGEST_SOURCE_H

#include <stdbool.h>

#include "core/strings.h"

typedef struct sr_source sr_source;

/* `path` may be "-". Close the source even after a failure. */
sr_status sr_source_open(sr_source **source, const char *path, sr_error *error);
void sr_source_close(sr_source *source);

/* The paths of an archive's files; NULL if the source is not an archive. */
const sr_strings *sr_source_members(const sr_source *source);

/* Moves to the start of one of those files. An archive gives no bytes until then. */
sr_status sr_source_select(sr_source *source, int64_t member, sr_error *error);

/* Reads up to `capacity` bytes; `*size` is 0 only at the end, once the checksums have held. */
sr_status sr_source_read(int64_t *size, char *bytes, int64_t capacity, sr_source *source,
                         sr_error *error);

/* For messages: the path, and the member if one is selected. */
const char *sr_source_name(const sr_source *source);

/* How much of the file has been read, from 0 to 1; 0 for a pipe. */
double sr_source_fraction(const sr_source *source);

#endif
