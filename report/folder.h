/* The files of a benchmark's folder. docs/benchmarking.md shows its layout. */
#ifndef SEQREC_REPORT_FOLDER_H
#define SEQREC_REPORT_FOLDER_H

#include "eval/cases.h"
#include "eval/settings.h"
#include "report/text.h"

enum { SR_RUN_FORMAT = 1 };

/* Refuses a path so long that those under it would not fit in a text. */
sr_status sr_folder_check(const char *directory, sr_error *error);

/* A short piece of a file's name that recalls `name`, of ASCII letters, digits, - and _ only. */
sr_text sr_folder_slug(const char *name);

/* Another piece: the same for equal values, and in all likelihood not for others. */
sr_text sr_folder_key(const json_t *value);

/* Appends the paths in `directory` whose names match a shell pattern, in order. A directory that
 * is not there holds nothing. */
sr_status sr_folder_list(sr_strings *paths, const char *directory, const char *pattern,
                         sr_error *error);

/* Replaces `path` atomically. A NULL value counts as out of memory. */
sr_status sr_folder_save(const json_t *value, const char *path, sr_error *error);
sr_status sr_folder_load(json_t **value, const char *path, sr_error *error);

/* Returns a new object of the settings that decide which runs may share a table, where they are not
 * at their defaults. The cut-offs are not among them, since they change no rank. Takes NULL for
 * either. "users" is added where only those `held_out` of a reranker's fit are scored. */
json_t *sr_folder_conditions(const sr_protocol *protocol, const sr_eval_settings *evaluation,
                             bool held_out);

/* The file in which a run keeps its result under these settings. */
sr_text sr_folder_result_name(const sr_eval_settings *evaluation, bool held_out);

/* Where the ranks lie that go with a result. */
sr_text sr_folder_ranks_path(const char *result_path);

/* Completes a result's record, and writes it after its ranks: from then on the run is finished. */
sr_status sr_folder_write_result(json_t *record, const sr_cases *cases, const sr_dataset *dataset,
                                 const char *path, sr_error *error);

/* Reads both back, and checks that they belong together. Release both even after a failure. */
sr_status sr_folder_read_result(json_t **record, sr_cases *cases, const char *path,
                                sr_error *error);

#endif
