/* Log and item files to a database. */
#ifndef SEQREC_INGEST_INGEST_H
#define SEQREC_INGEST_INGEST_H

#include "core/settings.h"
#include "datasets/draft.h"

typedef enum sr_format {
    SR_FORMAT_AUTO,
    SR_FORMAT_CSV,
    SR_FORMAT_TSV,
    SR_FORMAT_JSONL,
    SR_FORMAT_RECBOLE,
    SR_FORMAT_MOVIELENS,
    SR_FORMAT_AMAZON2014,
    SR_FORMAT_AMAZON2018,
    SR_FORMAT_PAIRS,
    SR_FORMAT_SEQUENCES,
} sr_format;

typedef struct sr_ingest_settings {
    const char *items;
    bool append, replace;
    sr_format format;
    const char *user_col, *item_col, *time_col, *rating_col, *event_col;
    const char *title_col, *tags_col;
    const char *time_format, *encoding;
    bool skip_bad_rows, logged_items_only;
    const char *name;
} sr_ingest_settings;

extern const sr_setting sr_ingest_table[];

typedef struct sr_ingest_result {
    sr_dataset_facts facts;
    sr_store_counts counts;
    int64_t skipped;  /* Bad rows. */
    sr_format format; /* Of the last log. */
} sr_ingest_result;

/* Reads the logs in order, "-" being standard input, and then creates, replaces or adds to the
 * database. After a failure, any database at that path is as it was. */
sr_status sr_ingest(sr_ingest_result *result, const char *database, const char *const *logs,
                    int64_t log_count, const sr_ingest_settings *settings,
                    const sr_reporter *reporter, sr_error *error);

/* Returns a new object; NULL when out of memory. */
json_t *sr_ingest_result_json(const sr_ingest_result *result);

/* As --format spells it. */
const char *sr_format_name(sr_format format);

/* A dataset's name from its file's: no folder and no extensions. */
void sr_name_from_path(char *name, size_t size, const char *path);

#endif
