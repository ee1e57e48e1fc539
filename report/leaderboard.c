#include "report/leaderboard.h"

#include <stdlib.h>

#include "models/model.h"

static bool lists(const json_t *names, const char *key) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!strcmp(sr_json_text_at(names, i), key))
            return true;
    return false;
}

/* Whether a run is one of the entry's, or another seed of it. Older runs may hold any value for a
 * setting that they ignore, and only newer ones tell which those are: unless `exactly`, they do not
 * count. */
static bool belongs_to(const sr_entry *entry, const json_t *record, bool exactly) {
    const json_t *first = sr_entry_run(entry, 0),
                 *ignored = json_object_get(record, "ignored_settings");
    json_t *settings = json_object_get(record, "settings"), *value;
    bool same = sr_json_same(first, record, "model") && sr_json_same(first, record, "outside") &&
                json_object_size(settings) == json_object_size(entry->settings);
    if (!same || json_equal(settings, entry->settings))
        return same;
    same = !exactly;
    const char *key;
    json_object_foreach(settings, key, value) {
        same &= sr_json_same(settings, entry->settings, key) || lists(ignored, key) ||
                lists(entry->ignored, key);
    }
    for (int64_t run = 0; run < entry->count; run++)
        same &= !sr_json_same(sr_entry_run(entry, run), record, "seed");
    return same;
}

static sr_status find_entry(sr_entry **found, sr_leaderboard *board, const json_t *record,
                            sr_error *error) {
    for (int exactly = 1; exactly >= 0; exactly--)
        SR_EACH_ENTRY(entry, board)
            if (belongs_to(entry, record, exactly)) {
                *found = entry;
                return SR_OK;
            }
    sr_entry entry = {.model = sr_json_text(record, "model"),
                      .settings = json_object_get(record, "settings"),
                      .ignored = json_object_get(record, "ignored_settings")};
    if (!sr_json_flag(record, "outside") &&
        sr_model_kind_find(&entry.kind, entry.model, error) != SR_OK)
        return SR_FAILED;
    entry.tagged = sr_json_flag(entry.settings, "item_features");
    entry.words = sr_json_flag(entry.settings, "item_words");
    entry.reranked = sr_json_flag(entry.settings, "rerank");
    entry.refitted = sr_json_flag(entry.settings, "refit");
    entry.name = sr_text_of("%s%s", entry.model, entry.reranked ? SR_RERANK_SUFFIX : "");
    entry.loss = sr_entry_is_network(&entry) ? sr_json_text(entry.settings, "loss") : "";
    SR_TRY(sr_reserve(&board->entries, &board->entry_capacity, board->entry_count + 1, sizeof entry,
                      error));
    entry.runs = json_array();
    entry.settings = json_copy(entry.settings);
    *found = &board->entries[board->entry_count++];
    **found = entry;
    return SR_OK;
}

sr_status sr_leaderboard_add(sr_leaderboard *board, json_t *record, const sr_cases *cases,
                             sr_error *error) {
    sr_entry *entry;
    SR_TRY(find_entry(&entry, board, record, error));
    int64_t place = 0, seed = sr_json_integer(record, "seed");
    for (; place < entry->count; place++) {
        const json_t *other = sr_entry_run(entry, place);
        if (sr_json_integer(other, "seed") == seed)
            return SR_FAIL(error, "it is the same run as %s; remove one of them",
                           sr_json_text(other, "folder"));
        if (sr_json_integer(other, "seed") > seed)
            break;
    }
    SR_TRY(sr_reserve(&entry->cases, &entry->capacity, entry->count + 1, sizeof *cases, error));
    if (json_array_insert(entry->runs, (size_t)place, record) != 0)
        return SR_NO_MEMORY(error);
    memmove(entry->cases + place + 1, entry->cases + place,
            (size_t)(entry->count++ - place) * sizeof *cases);
    entry->cases[place] = *cases;
    board->first = board->first ? board->first : record;
    return SR_OK;
}

double sr_entry_mean(const sr_entry *entry, const char *object, const char *key) {
    double sum = 0;
    for (int64_t i = 0; i < entry->count; i++) {
        const json_t *record = sr_entry_run(entry, i);
        sum += sr_json_number(object ? json_object_get(record, object) : record, key);
    }
    return sum / (double)entry->count;
}

int64_t sr_entry_declined(const sr_entry *entry) {
    int64_t declined = 0;
    for (int64_t run = 0; run < entry->count; run++)
        declined += entry->reranked && !sr_json_flag(sr_entry_run(entry, run), "reranked");
    return declined;
}

double sr_entry_shortlist_share(const sr_entry *entry) {
    double sum = 0;
    int64_t used = entry->reranked ? entry->count - sr_entry_declined(entry) : 0;
    for (int64_t run = 0; run < entry->count; run++)
        sum += json_number_value(sr_entry_member(entry, run, "shortlist_share"));
    return used ? sum / (double)used : NAN;
}

const char *sr_entry_clock(const sr_entry *entry) {
    const char *clock = "";
    for (int64_t run = 0; run < entry->count && !clock[0]; run++)
        clock = sr_json_text(sr_entry_run(entry, run), "clock");
    return clock;
}

const json_t *sr_entry_epochs(const sr_entry *entry, int64_t run) {
    const json_t *training = sr_entry_member(entry, run, "training");
    const json_t *search = json_object_get(training, "search_epochs");
    return search ? search : json_object_get(training, "epochs");
}

bool sr_entry_reads(const sr_entry *entry, const char *key) {
    return json_object_get(entry->settings, key) && !lists(entry->ignored, key);
}

bool sr_entry_differs(const sr_entry *a, const sr_entry *b, const char *key) {
    return sr_entry_reads(a, key) && sr_entry_reads(b, key) &&
           !sr_json_same(a->settings, b->settings, key);
}

static sr_status add_cutoffs(sr_numbers *cutoffs, sr_eval_settings *settings, const json_t *record,
                             sr_error *error) {
    sr_settings_reset(sr_eval_settings_table, settings);
    sr_eval_lists lists;
    if (sr_settings_from_json((sr_settings[]){{sr_eval_settings_table, settings}, {0}},
                              json_object_get(record, "evaluation"), error) != SR_OK ||
        sr_eval_lists_parse(&lists, settings, error) != SR_OK)
        return SR_FAIL(error, "%s: %s", sr_json_text(record, "folder"), error->message);
    for (int64_t i = 0; i < lists.cutoffs.count && cutoffs->count < SR_COUNT(cutoffs->values);
         i++) {
        cutoffs->values[cutoffs->count++] = lists.cutoffs.values[i];
        cutoffs->count = sr_sort_unique(cutoffs->values, cutoffs->count);
    }
    return SR_OK;
}

/* The ranks give every metric, so the board shows each cut-off that any run asked for. */
static sr_status choose_metrics(sr_leaderboard *board, sr_error *error) {
    sr_numbers cutoffs = {1, {SR_HEADLINE_CUTOFF}};
    SR_EACH_ENTRY(entry, board)
        for (int64_t run = 0; run < entry->count; run++)
            SR_TRY(add_cutoffs(&cutoffs, &board->evaluation, sr_entry_run(entry, run), error));
    board->metric_count =
        sr_metrics_list(board->metrics, &cutoffs, sr_leaderboard_has_baskets(board));
    static const sr_metric_kind headlines[SR_HEADLINES] = {SR_NDCG, SR_HR};
    for (int64_t m = 0; m < board->metric_count; m++)
        for (int h = 0; h < SR_HEADLINES; h++)
            if (board->metrics[m].kind == headlines[h] && board->metrics[m].k == SR_HEADLINE_CUTOFF)
                board->headlines[h] = m;
    return SR_OK;
}

/* A mean is its difference from a model that misses every target, and so has that interval. */
static sr_status score_metric(sr_score *scores, const sr_leaderboard *board, const sr_entry *entry,
                              sr_metric metric, const sr_cases *misses, sr_error *error) {
    const sr_slices *slices = &board->slices;
    sr_runs runs = {entry->count, entry->cases};
    /* Another tool's lists end somewhere, so they give only the metrics that were recorded. */
    bool known =
        entry->kind || !isnan(sr_entry_mean(entry, "overall", sr_metric_spell(metric).text));
    sr_difference differences[SR_MAX_SLICES] = {0};
    if (known && metric.k == SR_HEADLINE_CUTOFF)
        SR_TRY(sr_paired_compare(differences, runs, (sr_runs){1, misses}, metric, slices->at,
                                 slices->main_count, error));
    for (int64_t s = 0; s < slices->count; s++) {
        sr_spread spread =
            known ? sr_runs_spread(runs, metric, &slices->at[s]) : (sr_spread){NAN, NAN};
        bool wide = differences[s].high > differences[s].low;
        scores[s] =
            (sr_score){spread.mean, spread.deviation, wide ? fmax(differences[s].low, 0) : NAN,
                       wide ? fmin(differences[s].high, 1) : NAN};
    }
    return SR_OK;
}

static sr_status score_entries(sr_leaderboard *board, sr_error *error) {
    sr_cases misses = board->entries[0].cases[0];
    misses.at = sr_allocate(misses.count, sizeof *misses.at);
    if (!misses.at)
        return SR_NO_MEMORY(error);
    for (int64_t i = 0; i < misses.count; i++) {
        misses.at[i] = board->entries[0].cases[0].at[i];
        misses.at[i].rank = misses.at[i].cold_rank = 0;
    }
    sr_status status = SR_OK;
    SR_EACH_ENTRY(entry, board) {
        for (int64_t m = 0; m < board->metric_count && status == SR_OK; m++)
            status =
                score_metric(entry->scores[m], board, entry, board->metrics[m], &misses, error);
        entry->standing = entry->scores[board->headlines[0]][0].mean;
    }
    free(misses.at);
    return status;
}

/* Gives an entry the settings that only `other` has. Tags are no setting, and have no default. */
static void add_defaults(sr_entry *entry, const sr_entry *other) {
    const char *key;
    json_t *value;
    json_object_foreach(other->settings, key, value) {
        if (!json_object_get(entry->settings, key) && strcmp(key, "tags_fingerprint"))
            json_object_set_new(entry->settings, key, json_string(SR_DEFAULT_SETTING));
    }
}

static int compare_entries(const void *left, const void *right) {
    const sr_entry *a = left, *b = right;
    double first = fmax(a->standing, -1), second = fmax(b->standing, -1);
    return first != second ? (first < second) - (first > second)
                           : strcmp(a->label.text, b->label.text);
}

sr_status sr_leaderboard_settle(sr_leaderboard *board, sr_error *error) {
    SR_TRY(choose_metrics(board, error));
    SR_TRY(sr_slices_cut(&board->slices, board->entries[0].cases, &board->evaluation, error));
    SR_TRY(score_entries(board, error));
    SR_EACH_ENTRY(entry, board)
        SR_EACH_ENTRY(other, board)
            if (entry->kind == other->kind ||
                (sr_entry_is_network(entry) && sr_entry_is_network(other)))
                add_defaults(entry, other);
    return SR_OK;
}

void sr_leaderboard_order(sr_leaderboard *board) {
    qsort(board->entries, (size_t)board->entry_count, sizeof *board->entries, compare_entries);
}

void sr_leaderboard_free(sr_leaderboard *board) {
    SR_EACH_ENTRY(entry, board) {
        for (int64_t run = 0; run < entry->count; run++)
            sr_cases_free(&entry->cases[run]);
        free(entry->cases);
        json_decref(entry->runs);
        json_decref(entry->settings);
    }
    free(board->entries);
    free(board->pairs);
}
