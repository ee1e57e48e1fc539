#include "eval/summary.h"

#include <inttypes.h>
#include <string.h>

#include "core/table.h"

enum { RIVALS = 3 }; /* Of --on later: the two baselines, and another model. */

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static bool from_lists(const json_t *result) {
    return !strcmp(text_of(result, "ranking"), "lists");
}

static void write_heading(FILE *out, const json_t *result, const sr_eval_settings *settings) {
    const json_t *protocol = json_object_get(result, "protocol");
    sr_text_print(out, text_of(result, "model"));
    bool words = is_set(result, "item_words");
    fprintf(out, "%s%s%s%s on ", is_set(result, "reranked") ? SR_RERANK_SUFFIX : "",
            words                             ? " +words"
            : is_set(result, "item_features") ? " with tags"
                                              : "",
            is_set(result, "refit") ? " +refit" : "",
            strcmp(text_of(result, "clock"), "live") ? "" : " live");
    sr_text_print(out, text_of(result, "dataset"));
    static const char *const parts[] = {"test", "validation", "later"};
    fprintf(out, "%s: %s %s", is_set(result, "synthetic") ? " (synthetic)" : "",
            parts[settings->on],
            strcmp(text_of(protocol, "target"), "basket") ? "targets" : "baskets");
    if (settings->on == SR_ON_LATER)
        fprintf(out, " from %s, clock %s", text_of(json_object_get(result, "later"), "from_text"),
                text_of(protocol, "clock"));
    else
        fprintf(out, ", split %s", text_of(protocol, "split"));
    fprintf(out, ", seen items %s, ",
            strcmp(text_of(protocol, "seen"), "keep") ? "excluded" : "kept");
    if (settings->sampled_negatives)
        fprintf(out, "against %" PRId64 " sampled negatives", settings->sampled_negatives);
    else
        fputs(from_lists(result) ? "from top-k lists" : "whole catalogue", out);
    if (settings->max_history)
        fprintf(out, ", histories cut to %" PRId64, settings->max_history);
    if (settings->popularity_penalty != 0)
        fprintf(out, ", popularity penalty %g", settings->popularity_penalty);
    if (json_number_value(json_object_get(protocol, "noise")) > 0)
        fprintf(out, ", noise %g", json_number_value(json_object_get(protocol, "noise")));
    if (json_number_value(json_object_get(protocol, "cold_items")) > 0)
        fprintf(out, ", cold items %g", json_number_value(json_object_get(protocol, "cold_items")));
    if (*text_of(result, "query_time"))
        fprintf(out, ", query time %s", text_of(result, "query_time"));
    fputs("\n\n", out);
}

static void add_label(sr_table *table, const sr_slice *slice) {
    static const char *const groups[] = {"", "item frequency ", "history length "};
    if (slice->group == SR_SLICE_UNSEEN)
        sr_table_add(table, "never in training");
    else if (slice->group == SR_SLICE_AMONG_COLD)
        sr_table_add(table, "cold items, among themselves");
    else if (slice->group == SR_SLICE_GROUP)
        sr_table_add(table, "group %s", slice->name);
    else if (slice->group > SR_SLICE_CROSS)
        sr_table_add(table, "%s items", slice->name);
    else
        sr_table_add(table, "%s%s", groups[slice->group], slice->name);
    sr_range range =
        slice->group == SR_SLICE_HISTORY_LENGTH ? slice->history_length : slice->item_count;
    sr_table_add(table, "%s",
                 slice->group == SR_SLICE_OVERALL || slice->group > SR_SLICE_CROSS
                     ? ""
                     : sr_range_spell(range).text);
    sr_table_add(table, "%" PRId64, slice->n);
}

static sr_status write_slices(FILE *out, const sr_evaluation *evaluation, const sr_numbers *cutoffs,
                              const char *prefix, sr_error *error) {
    sr_metric metrics[SR_METRIC_LIMIT];
    int64_t count = sr_metrics_list(metrics, cutoffs, evaluation->cases.baskets) -
                    from_lists(evaluation->result);
    char alignment[SR_COUNT(metrics) + 4] = "lrr";
    memset(alignment + 3, 'r', (size_t)count);
    sr_table table = {.alignment = alignment};
    sr_table_add(&table, "slice");
    sr_table_add(&table, "range");
    sr_table_add(&table, "n");
    for (int64_t m = 0; m < count; m++)
        sr_table_add(&table, "%s%s", prefix, sr_metric_spell(metrics[m]).text);
    for (int64_t i = 0; i < evaluation->slices.main_count; i++) {
        const sr_slice *slice = &evaluation->slices.at[i];
        add_label(&table, slice);
        for (int64_t m = 0; m < count; m++)
            sr_table_add(&table, slice->n ? "%.4f" : "n/a",
                         sr_metric_mean(metrics[m], &evaluation->cases, slice));
    }
    return sr_table_print(out, &table, error);
}

static sr_status write_cross(FILE *out, const sr_evaluation *evaluation, const char *prefix,
                             sr_error *error) {
    const sr_slices *slices = &evaluation->slices;
    const sr_metric metric = {SR_HR, SR_HEADLINE_CUTOFF};
    char alignment[SR_MAX_BINS + 2] = "l";
    memset(alignment + 1, 'r', (size_t)slices->history_bins);
    sr_table table = {.alignment = alignment};
    sr_table_add(&table, "%s%s (n)", prefix, sr_metric_spell(metric).text);
    for (int64_t j = 0; j < slices->history_bins; j++)
        sr_table_add(&table, "history %s", slices->at[1 + slices->item_bins + j].name);
    const sr_slice *cell = &slices->at[slices->main_count];
    for (int64_t i = 0; i < slices->item_bins; i++) {
        sr_table_add(&table, "item frequency %s", slices->at[1 + i].name);
        for (int64_t j = 0; j < slices->history_bins; j++, cell++)
            sr_table_add(&table, cell->n ? "%.4f (%" PRId64 ")" : "n/a (0)",
                         sr_metric_mean(metric, &evaluation->cases, cell), cell->n);
    }
    fputc('\n', out);
    return sr_table_print(out, &table, error);
}

static void write_notes(FILE *out, const json_t *result) {
    const char *key;
    json_t *value;
    fputc('\n', out);
    json_object_foreach(json_object_get(result, "overall"), key, value) {
        if (!strncmp(key, "coverage", strlen("coverage")) && json_is_real(value))
            fprintf(out, "%s: %.1f%% of the catalogue\n", key, 100 * json_real_value(value));
    }
    value = json_object_get(json_object_get(result, "repeat_targets"), "share");
    fprintf(out, "targets that repeat an item of their history: %.1f%%\n",
            100 * json_real_value(value));
    if (is_set(result, "reranked"))
        fprintf(out, "targets that the shortlist held: %.1f%%\n",
                100 * json_real_value(json_object_get(result, "shortlist_share")));
    long long newcomers = json_integer_value(json_object_get(result, "users_without_history"));
    if (newcomers)
        fprintf(out, "users left out for having no history: %lld\n", newcomers);
}

static void add_number(sr_table *table, const json_t *object, const char *key, bool is_signed) {
    const json_t *value = json_object_get(object, key);
    sr_table_add(table,
                 !json_is_number(value) ? "n/a"
                 : is_signed            ? "%+.4f"
                                        : "%.4f",
                 json_number_value(value));
}

/* Three cells: a difference, its interval, and its p under that key. */
static void add_test(sr_table *table, const json_t *gap, const char *p_key) {
    const json_t *low = json_object_get(gap, "low"), *high = json_object_get(gap, "high");
    add_number(table, gap, "difference", true);
    sr_table_add(table, json_is_number(low) ? "%+.4f to %+.4f" : "n/a", json_number_value(low),
                 json_number_value(high));
    add_number(table, gap, p_key, false);
}

/* The two models, slice by slice. */
static sr_status write_pair(FILE *out, const sr_slices *slices, const json_t *later,
                            sr_error *error) {
    const json_t *other = json_object_get(later, "other");
    sr_table table = {.alignment = "lrrrrrrr"};
    const char *const titles[] = {text_of(later, "metric"),
                                  "range",
                                  "n",
                                  text_of(later, "name"),
                                  text_of(other, "name"),
                                  "lead",
                                  "95% interval",
                                  "p (Holm)"};
    for (int64_t i = 0; i < SR_COUNT(titles); i++)
        sr_table_add(&table, "%s", titles[i]);
    for (int64_t i = 1; i < slices->main_count; i++) {
        const json_t *gap = json_array_get(json_object_get(other, "slices"), (size_t)i - 1);
        add_label(&table, &slices->at[i]);
        add_number(&table, gap, "model", false);
        add_number(&table, gap, "rival", false);
        add_test(&table, gap, "p_holm");
    }
    fputc('\n', out);
    return sr_table_print(out, &table, error);
}

/* `rivals` [RIVALS] may hold nulls. */
static sr_status write_rivals(FILE *out, const sr_evaluation *evaluation,
                              const json_t *const *rivals, sr_error *error) {
    const json_t *later = json_object_get(evaluation->result, "later");
    sr_metric metrics[SR_METRIC_LIMIT];
    int64_t count = sr_metrics_list(metrics, &(sr_numbers){1, {SR_HEADLINE_CUTOFF}},
                                    evaluation->cases.baskets) -
                    1;
    char alignment[SR_COUNT(metrics) + 5] = "l";
    memset(alignment + 1, 'r', (size_t)count + 3);
    sr_table table = {.alignment = alignment};
    sr_table_add(&table, "model");
    for (int64_t m = 0; m < count; m++)
        sr_table_add(&table, "%s", sr_metric_spell(metrics[m]).text);
    sr_table_add(&table, "behind in %s", text_of(later, "metric"));
    sr_table_add(&table, "95%% interval");
    sr_table_add(&table, "p");
    sr_table_add(&table, "%s", text_of(later, "name"));
    for (int64_t m = 0; m < count; m++)
        add_number(&table, json_object_get(evaluation->result, "overall"),
                   sr_metric_spell(metrics[m]).text, false);
    for (int i = 0; i < 3; i++)
        sr_table_add(&table, "-");
    for (int i = 0; i < RIVALS; i++) {
        if (!json_is_object(rivals[i]))
            continue;
        sr_table_add(&table, "%s", text_of(rivals[i], "name"));
        for (int64_t m = 0; m < count; m++)
            add_number(&table, json_object_get(rivals[i], "overall"),
                       sr_metric_spell(metrics[m]).text, false);
        add_test(&table, json_object_get(rivals[i], "difference"), "p");
    }
    fputc('\n', out);
    return sr_table_print(out, &table, error);
}

static void write_unknown(FILE *out, const json_t *entry) {
    const json_t *unknown = json_object_get(entry, "unknown_targets");
    fputs("targets that ", out);
    sr_text_print(out, text_of(entry, "name"));
    fprintf(out, " does not know, and so misses: %lld (%.1f%%)\n",
            json_integer_value(json_object_get(unknown, "n")),
            100 * json_real_value(json_object_get(unknown, "share")));
}

static sr_status write_later(FILE *out, const sr_evaluation *evaluation, sr_error *error) {
    const json_t *later = json_object_get(evaluation->result, "later");
    const json_t *baselines = json_object_get(later, "baselines"),
                 *other = json_object_get(later, "other");
    const json_t *repeat = json_object_get(baselines, "repeat");
    const json_t *const rivals[RIVALS] = {json_object_get(baselines, "trending"), repeat, other};
    write_notes(out, evaluation->result);
    write_unknown(out, later);
    if (json_is_object(other)) {
        write_unknown(out, other);
        SR_TRY(write_pair(out, &evaluation->slices, later, error));
    }
    SR_TRY(write_rivals(out, evaluation, rivals, error));
    fputc('\n', out);
    if (json_is_null(repeat))
        fputs("repeat is left out, since seen items are not ranked; --seen keep ranks them.\n",
              out);
    for (int i = 0; i < RIVALS; i++)
        if (json_is_object(rivals[i])) {
            sr_text_print(out, text_of(rivals[i], "verdict"));
            fputc('\n', out);
        }
    return SR_OK;
}

sr_status sr_evaluation_write(FILE *out, const sr_evaluation *evaluation,
                              const sr_eval_settings *settings, sr_error *error) {
    sr_eval_lists lists;
    SR_TRY(sr_eval_lists_parse(&lists, settings, error));
    const char *prefix = settings->sampled_negatives ? "sampled " : "";
    write_heading(out, evaluation->result, settings);
    SR_TRY(write_slices(out, evaluation, &lists.cutoffs, prefix, error));
    if (settings->on == SR_ON_LATER)
        return write_later(out, evaluation, error);
    SR_TRY(write_cross(out, evaluation, prefix, error));
    write_notes(out, evaluation->result);
    return SR_OK;
}
