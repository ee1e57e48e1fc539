#include "serve/members.h"

#include <stdio.h>
#include <string.h>

#include "datasets/store.h"

int sr_members_word(const json_t *value, const char *words) {
    for (int position = 0; json_is_string(value) && *words; position++) {
        size_t length = strcspn(words, "|");
        if (length == json_string_length(value) && !memcmp(words, json_string_value(value), length))
            return position;
        words += length + (words[length] == '|');
    }
    return -1;
}

/* The parser refuses whole numbers past 64 bits, so the limit is the same however one is spelled.
 */
static bool is_number(const json_t *value) {
    return json_is_number(value) && fabs(json_number_value(value)) <= 9e18;
}

static bool is_count(const json_t *value, int64_t limit) {
    double number = json_number_value(value);
    return number >= 1 && number <= (double)limit && number == floor(number);
}

/* Says what the value should have been, if it is not. */
static bool fits(const json_t *value, const sr_member *member, sr_error *expected) {
    int64_t limit = member->limit ? member->limit : INT32_MAX;
    switch (member->type) {
    case SR_MEMBER_ID:
        if (json_string_length(value) >= 1 && json_string_length(value) <= SR_ID_LIMIT)
            return true;
        sr_error_set(expected, "a string of 1 to %d bytes", SR_ID_LIMIT);
        break;
    case SR_MEMBER_TIME:
        if (is_number(value) || json_is_string(value))
            return true;
        sr_error_set(expected, "a date, or a number up to 9e18");
        break;
    case SR_MEMBER_COUNT:
        if (is_count(value, limit))
            return true;
        sr_error_set(expected, "a whole number from 1 to %lld", (long long)limit);
        break;
    case SR_MEMBER_NUMBER:
        if (is_number(value))
            return true;
        sr_error_set(expected, "a number up to 9e18");
        break;
    case SR_MEMBER_AMOUNT:
        if (json_is_number(value) && json_number_value(value) >= 0 &&
            json_number_value(value) <= (double)limit)
            return true;
        sr_error_set(expected, "a number from 0 to %lld", (long long)limit);
        break;
    case SR_MEMBER_FLAG:
        if (json_is_boolean(value))
            return true;
        sr_error_set(expected, "true or false");
        break;
    case SR_MEMBER_WORD:
        if (sr_members_word(value, member->words) >= 0)
            return true;
        sr_error_set(expected, "one of %s", member->words);
        break;
    case SR_MEMBER_OBJECT:
        if (json_is_object(value))
            return true;
        sr_error_set(expected, "an object");
        break;
    }
    return false;
}

/* Completes an error that holds what was expected. `entry` counts from 1; 0 is the whole member. */
static sr_status refuse(const json_t *value, const sr_member *member, size_t entry,
                        sr_error *error) {
    char place[32] = "", shown[64] = "";
    if (entry)
        snprintf(place, sizeof place, "entry %zu of ", entry);
    size_t size = json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY | JSON_COMPACT);
    return SR_MISUSE(error, "%s`%s` must be %s%s%s", place, member->name, error->message,
                     size < sizeof shown ? ", not " : "", size < sizeof shown ? shown : "");
}

static sr_status check_member(const json_t *value, const sr_member *member, sr_error *error) {
    if (!member->list)
        return fits(value, member, error) ? SR_OK : refuse(value, member, 0, error);
    if (!json_is_array(value)) {
        sr_error_set(error, "a list");
        return refuse(value, member, 0, error);
    }
    size_t size = json_array_size(value);
    if (member->limit && size > (size_t)member->limit)
        return SR_MISUSE(error, "`%s` has %zu entries; the limit is %lld", member->name, size,
                         (long long)member->limit);
    for (size_t i = 0; i < size; i++)
        if (!fits(json_array_get(value, i), member, error))
            return refuse(json_array_get(value, i), member, i + 1, error);
    return SR_OK;
}

static sr_status refuse_unknown(const char *name, const sr_member *table, sr_error *error) {
    sr_suggestion suggestion = {.word = name};
    for (; table->name; table++)
        sr_suggestion_offer(&suggestion, table->name);
    if (suggestion.nearest)
        return SR_MISUSE(error, "unknown field `%.100s`; did you mean `%s`?", name,
                         suggestion.nearest);
    return SR_MISUSE(error, "unknown field `%.100s`", name);
}

sr_status sr_members_check(const json_t *object, const sr_member *table, sr_error *error) {
    if (!json_is_object(object))
        return SR_MISUSE(error, "expected a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        const sr_member *member = table;
        while (member->name && strcmp(member->name, name) != 0)
            member++;
        SR_TRY(member->name ? check_member(value, member, error)
                            : refuse_unknown(name, table, error));
    }
    for (; table->name; table++)
        if (table->required && !json_object_get(object, table->name))
            return SR_MISUSE(error, "`%s` is missing", table->name);
    return SR_OK;
}
