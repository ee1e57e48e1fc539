/* Short texts held by value: labels, paths and sentences. */
#ifndef SEQREC_STUDY_PHRASE_H
#define SEQREC_STUDY_PHRASE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

/* Text that does not fit is cut, between two characters. */
typedef struct sr_phrase {
    char text[1024];
} sr_phrase;

sr_phrase sr_phrase_of(const char *format, ...) SR_PRINTF(1, 2);

/* Appends to a phrase, after `separator` unless the phrase is empty. */
void sr_phrase_add(sr_phrase *phrase, const char *separator, const char *format, ...)
    SR_PRINTF(3, 4);

/* Appends a member of a record's settings, spelled as in --grid: "weight-decay=0.1". */
void sr_phrase_add_setting(sr_phrase *phrase, const char *key, const json_t *value);

bool sr_phrase_is_utf8(const char *text);

/* A count with commas between its thousands. */
sr_phrase sr_phrase_count(int64_t count);

/* A count and its noun, in the singular or plural: "1 seed", "3 seeds". */
sr_phrase sr_phrase_counted(int64_t count, const char *noun);

#endif
