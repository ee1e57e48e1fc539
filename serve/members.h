/* Checks the members of a JSON object against a table, so that its reader can trust them. */
#ifndef SEQREC_SERVE_MEMBERS_H
#define SEQREC_SERVE_MEMBERS_H

#include "core/settings.h"

typedef enum sr_member_type {
    SR_MEMBER_ID,     /* Text of 1 to SR_ID_LIMIT bytes. */
    SR_MEMBER_TIME,   /* A number or text. */
    SR_MEMBER_COUNT,  /* A whole number from 1. */
    SR_MEMBER_NUMBER, /* From -9e18 to 9e18. */
    SR_MEMBER_AMOUNT, /* A number from 0. */
    SR_MEMBER_FLAG,
    SR_MEMBER_WORD, /* One of `words`. */
    SR_MEMBER_OBJECT,
} sr_member_type;

/* A table is an array of these that ends with a zeroed row. */
typedef struct sr_member {
    const char *name;
    sr_member_type type;
    bool list, required;
    int64_t limit;     /* The greatest count or amount, or a list's length; 0 for none. */
    const char *words; /* As "a|b|c". */
} sr_member;

/* Anything wrong, an unknown member too, is a usage error that names it. */
sr_status sr_members_check(const json_t *object, const sr_member *table, sr_error *error);

/* The position of `value` among the words of "a|b|c", or -1. */
int sr_members_word(const json_t *value, const char *words);

#endif
