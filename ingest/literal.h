/* Python literals, in which Amazon's 2014 metadata is written. */
#ifndef SEQREC_INGEST_LITERAL_H
#define SEQREC_INGEST_LITERAL_H

#include <stdint.h>

/* Respells strings, True, False and None as JSON does, and copies the rest for a JSON parser to
 * judge. Returns text to be freed, or NULL when out of memory. */
char *sr_literal_to_json(const char *text, int64_t length);

#endif
