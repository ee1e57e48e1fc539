#include "features/dataset.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/csv.h"
#include "core/hash.h"
#include "features/min_count.h"
#include "features/split.h"

static sr_status check_type(const sr_log *log, const char *name, sr_error *error) {
    char known[400] = "";
    for (int64_t type = 0; type < log->type_names.count; type++) {
        const char *other = sr_strings_at(&log->type_names, type);
        if (!strcmp(name, other))
            return SR_OK;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", type ? ", " : "", other);
    }
    return SR_FAIL(error, "--event-types: no event has the type '%.100s'; the types are %s", name,
                   known);
}

/* Refuses a protocol that asks for what the log lacks, which is usually a slip. */
static sr_status check_protocol(const sr_log *log, const sr_protocol *protocol, sr_error *error) {
    if ((protocol->valid_from || protocol->test_from) && protocol->split != SR_SPLIT_TIME)
        return SR_MISUSE(error, "--valid-from and --test-from need --split time");
    if (!log->event_count)
        return SR_FAIL(error, "the log has no events");
    if (!isnan(protocol->min_rating) && !log->ratings)
        return SR_FAIL(error, "--min-rating needs ratings, and this log has none");
    if (!protocol->event_types)
        return SR_OK;
    if (!log->types)
        return SR_FAIL(error, "--event-types needs types, and this log has none; ingest it with "
                              "--event-col");
    sr_strings names = {0};
    sr_status status = sr_csv_split(&names, protocol->event_types, "event-types", error);
    for (int64_t i = 0; status == SR_OK && i < names.count; i++)
        status = check_type(log, sr_strings_at(&names, i), error);
    sr_strings_free(&names);
    return status;
}

/* Copies the strings of the items that are kept, unless all strings are empty. */
static sr_status keep_texts(sr_strings *to, const sr_strings *from, const int64_t *kept,
                            sr_error *error) {
    for (int64_t i = 0; from->size > from->count && i < from->count; i++)
        if (kept[i])
            SR_TRY(sr_strings_add(to, sr_strings_at(from, i), sr_strings_length(from, i), error));
    return SR_OK;
}

/* Copies the ids that are kept, and unless `numbers` is NULL says what each became. */
static sr_status keep_ids(sr_ids *to, int32_t *numbers, const sr_strings *from, const int64_t *kept,
                          sr_error *error) {
    int32_t unused;
    for (int64_t i = 0; i < from->count; i++)
        if (kept[i])
            SR_TRY(sr_ids_add(numbers ? &numbers[i] : &unused, to, sr_strings_at(from, i),
                              sr_strings_length(from, i), error));
    return SR_OK;
}

static sr_status copy_text(sr_strings *to, const sr_strings *from, int64_t index, sr_error *error) {
    if (index >= from->count)
        return sr_strings_add(to, "", 0, error);
    return sr_strings_add(to, sr_strings_at(from, index), sr_strings_length(from, index), error);
}

/* Takes the log's unlogged items, and adds those with tags that are not kept. */
static sr_status keep_unlogged(sr_unlogged *to, sr_log *log, const int64_t *kept, sr_error *error) {
    *to = log->unlogged;
    log->unlogged = (sr_unlogged){0};
    for (int64_t i = 0; i < log->tags.count; i++)
        if (!kept[i] && sr_strings_length(&log->tags, i)) {
            SR_TRY(copy_text(&to->ids, &log->items, i, error));
            SR_TRY(copy_text(&to->titles, &log->titles, i, error));
            SR_TRY(copy_text(&to->tags, &log->tags, i, error));
        }
    return SR_OK;
}

/* Compacts the log's arrays where they are, and moves them to the dataset. */
static void keep_events(sr_dataset *dataset, sr_log *log, const sr_survivors *survivors,
                        const int32_t *numbers) {
    int64_t kept = 0, users = 0, event = 0;
    for (int64_t user = 0; user < log->users.count; user++) {
        for (; event < log->offsets[user + 1]; event++) {
            int32_t item = log->event_items[event];
            if (!survivors->user_events[user] || !survivors->item_events[item])
                continue;
            if (log->times)
                log->times[kept] = log->times[event];
            log->event_items[kept++] = numbers[item];
        }
        if (survivors->user_events[user])
            log->offsets[++users] = kept;
    }
    dataset->offsets = log->offsets;
    dataset->logged = log->event_items;
    dataset->times = log->times;
    log->offsets = log->times = NULL;
    log->event_items = NULL;
}

static sr_status keep(sr_dataset *dataset, sr_log *log, const sr_survivors *survivors,
                      int32_t *numbers, sr_error *error) {
    if (!survivors->events)
        return SR_FAIL(error,
                       "--min-count %" PRId64 " leaves none of the %" PRId64
                       " events; `seqrec info` shows what smaller values keep",
                       dataset->protocol.min_count, log->event_count);
    SR_TRY(keep_ids(&dataset->users, NULL, &log->users, survivors->user_events, error));
    SR_TRY(keep_ids(&dataset->items, numbers, &log->items, survivors->item_events, error));
    SR_TRY(keep_texts(&dataset->titles, &log->titles, survivors->item_events, error));
    SR_TRY(keep_texts(&dataset->tags, &log->tags, survivors->item_events, error));
    SR_TRY(keep_unlogged(&dataset->unlogged, log, survivors->item_events, error));
    keep_events(dataset, log, survivors, numbers);
    return SR_OK;
}

static sr_status apply_min_count(sr_dataset *dataset, sr_log *log, sr_error *error) {
    sr_survivors survivors;
    int32_t *numbers = sr_allocate(log->items.count, sizeof *numbers);
    sr_status status = sr_survivors_find(&survivors, log, dataset->protocol.min_count, error);
    if (status == SR_OK)
        status = numbers ? keep(dataset, log, &survivors, numbers, error) : SR_NO_MEMORY(error);
    sr_survivors_free(&survivors);
    free(numbers);
    return status;
}

/* Model files keep this value, so what goes into it must never change. */
static uint64_t fingerprint(const sr_dataset *dataset) {
    size_t users = dataset->users.names.count, events = dataset->offsets[users];
    uint64_t hash = sr_hash(0, dataset->users.names.text, dataset->users.names.size);
    hash = sr_hash(hash, dataset->items.names.text, dataset->items.names.size);
    hash = sr_hash(hash, dataset->offsets, (users + 1) * sizeof(int64_t));
    hash = sr_hash(hash, dataset->events, events * sizeof(int32_t));
    if (dataset->events != dataset->logged)
        hash = sr_hash(hash, dataset->logged, events * sizeof(int32_t));
    if (dataset->times)
        hash = sr_hash(hash, dataset->times, events * sizeof(int64_t));
    hash = sr_hash(hash, dataset->train_lengths, users * sizeof(int32_t));
    hash = sr_hash(hash, dataset->valid_positions, users * sizeof(int32_t));
    return sr_hash(hash, dataset->test_positions, users * sizeof(int32_t));
}

sr_fingerprint sr_dataset_fingerprint(const sr_dataset *dataset) {
    return sr_hash_spell(dataset->fingerprint);
}

/* Splits a dataset whose events are in place, or releases it if they could not be had. */
static sr_status finish(sr_dataset **dataset, sr_status status, sr_error *error) {
    if (status == SR_OK)
        status = sr_dataset_split(*dataset, error);
    if (status == SR_OK) {
        (*dataset)->fingerprint = fingerprint(*dataset);
    } else {
        sr_dataset_free(*dataset);
        *dataset = NULL;
    }
    return status;
}

sr_status sr_dataset_from_log(sr_dataset **dataset, sr_log *log, const sr_protocol *protocol,
                              const sr_reporter *reporter, sr_error *error) {
    *dataset = NULL;
    int64_t logged = log->event_count;
    SR_TRY(check_protocol(log, protocol, error));
    SR_TRY(sr_protocol_arrange(log, protocol, error));
    if (!log->event_count)
        return SR_FAIL(error, "--min-rating and --event-types leave none of the %" PRId64 " events",
                       logged);
    *dataset = sr_allocate(1, sizeof **dataset);
    if (!*dataset)
        return SR_NO_MEMORY(error);
    **dataset = (sr_dataset){.protocol = *protocol, .facts = log->facts};
    SR_TRY(finish(dataset, apply_min_count(*dataset, log, error), error));
    int64_t users = (*dataset)->users.names.count, events = (*dataset)->offsets[users];
    if (events < logged)
        sr_report_note(reporter,
                       "the protocol keeps %" PRId64 " of %" PRId64 " events: %" PRId64
                       " users, %" PRId64 " items",
                       events, logged, users, (*dataset)->items.names.count);
    return SR_OK;
}

sr_status sr_dataset_load(sr_dataset **dataset, const char *path, const sr_protocol *protocol,
                          const sr_reporter *reporter, sr_error *error) {
    *dataset = NULL;
    sr_log log = {0};
    sr_status status = sr_log_load(&log, path, error);
    if (status == SR_OK) {
        status = sr_dataset_from_log(dataset, &log, protocol, reporter, error);
        if (status == SR_FAILED)
            sr_error_set(error, "%s: %s", path, error->message);
    }
    sr_log_free(&log);
    return status;
}

sr_status sr_dataset_hold_out(sr_dataset **dataset, const sr_dataset *source, sr_error *error) {
    *dataset = sr_allocate(1, sizeof **dataset);
    if (!*dataset)
        return SR_NO_MEMORY(error);
    **dataset = (sr_dataset){.protocol = source->protocol,
                             .facts = source->facts,
                             .users = source->users,
                             .items = source->items,
                             .titles = source->titles,
                             .tags = source->tags,
                             .offsets = source->offsets,
                             .logged = source->logged,
                             .times = source->times,
                             .source = source};
    (*dataset)->protocol.split = SR_SPLIT_LAST;
    (*dataset)->protocol.valid_from = (*dataset)->protocol.test_from = NULL;
    return finish(dataset, SR_OK, error);
}

void sr_dataset_free(sr_dataset *dataset) {
    if (!dataset)
        return;
    if (dataset->events != dataset->logged)
        free(dataset->events);
    free(dataset->item_counts);
    free(dataset->train_lengths);
    free(dataset->valid_positions);
    free(dataset->test_positions);
    if (!dataset->source) {
        sr_ids_free(&dataset->users);
        sr_ids_free(&dataset->items);
        sr_strings_free(&dataset->titles);
        sr_strings_free(&dataset->tags);
        sr_unlogged_free(&dataset->unlogged);
        free(dataset->offsets);
        free(dataset->logged);
        free(dataset->times);
    }
    free(dataset);
}
