#include "study/words.h"

#include <string.h>

#include "study/fields.h"

sr_phrase sr_words_board(const sr_board *board) {
    return sr_phrase_of("%s%s", board->label.text,
                        sr_field_flag(board->first, "synthetic") ? " (synthetic)" : "");
}

const char *sr_words_ranking(const sr_board *board) {
    return board->evaluation.sampled_negatives ? "sampled" : "full";
}

const char *sr_words_part(const sr_board *board) {
    return board->evaluation.on == SR_PART_TEST ? "test" : "validation";
}

sr_phrase sr_words_metric(const sr_board *board, int64_t metric) {
    sr_metric one = board->metrics[metric];
    const char *sampled = board->evaluation.sampled_negatives ? "sampled " : "";
    if (one.kind == SR_MRR)
        return sr_phrase_of("%sMRR", sampled);
    return sr_phrase_of("%s%s@%d", sampled, one.kind == SR_HR ? "HR" : "NDCG", one.k);
}

sr_phrase sr_words_slice(const sr_slice *slice) {
    return sr_phrase_of("%s%s",
                        slice->group == SR_SLICE_ITEM_FREQUENCY   ? "item "
                        : slice->group == SR_SLICE_HISTORY_LENGTH ? "history "
                                                                  : "",
                        slice->name);
}

sr_range sr_words_slice_range(const sr_slice *slice) {
    if (slice->group == SR_SLICE_ITEM_FREQUENCY || slice->group == SR_SLICE_UNSEEN)
        return slice->item_count;
    return slice->group == SR_SLICE_HISTORY_LENGTH ? slice->history_length : (sr_range){1, 0};
}

sr_phrase sr_words_bounds(const sr_slice *slice) {
    sr_range range = sr_words_slice_range(slice);
    return sr_phrase_of("%s", range.min <= range.max ? sr_range_spell(range).text : "");
}

sr_phrase sr_words_score(double value) {
    return isnan(value) ? sr_phrase_of("n/a") : sr_phrase_of("%.4f", value);
}

sr_phrase sr_words_difference(double value) {
    return isnan(value) || value == 0 ? sr_words_score(value) : sr_phrase_of("%+.4f", value);
}

sr_phrase sr_words_p(double p) {
    return isnan(p)    ? sr_phrase_of("n/a")
           : p < 0.001 ? sr_phrase_of("<0.001")
                       : sr_phrase_of("%.3f", p);
}

sr_phrase sr_words_seconds(double seconds) {
    if (isnan(seconds))
        return sr_phrase_of("n/a");
    return seconds < 9.95 ? sr_phrase_of("%.1fs", seconds)
                          : sr_phrase_of("%s", sr_duration_spell(seconds).text);
}

sr_phrase sr_words_seeds(const sr_entry *entry) {
    return sr_entry_is_baseline(entry) ? sr_phrase_of("-") : sr_phrase_count(entry->count);
}

const char *sr_words_over(const sr_pair *pair) {
    return pair->differences[0][0].over_seeds ? "users and seeds" : "users only";
}

sr_phrase sr_words_unequal_inputs(const sr_entry *a, const sr_entry *b) {
    const sr_entry *tagged = a->tagged ? a : b, *other = a->tagged ? b : a;
    if (a->tagged == b->tagged)
        return (sr_phrase){""};
    return sr_phrase_of(" Their inputs %sdiffer: %s reads item tags, and %s %s.",
                        other->kind ? "" : "may ", tagged->label.text, other->label.text,
                        other->kind ? "only ids" : "may not");
}

static bool any_tagged(const sr_board *board) {
    for (int64_t i = 0; i < board->entry_count; i++)
        if (board->entries[i].tagged)
            return true;
    return false;
}

static sr_phrase entries_with_query_time(const sr_board *board, const char *rule) {
    sr_phrase names = {""};
    for (int64_t i = 0; i < board->entry_count; i++)
        if (!strcmp(sr_field_text(sr_entry_first(&board->entries[i]), "query_time"), rule))
            sr_phrase_add(&names, ", ", "%s", board->entries[i].label.text);
    return names;
}

sr_phrase sr_words_method(const sr_board *board) {
    const json_t *protocol = json_object_get(board->first, "protocol");
    bool by_time = !strcmp(sr_field_text(protocol, "split"), "time");
    sr_phrase line =
        sr_phrase_of("One %s target for each of %s (%s split), ranked against",
                     sr_words_part(board), sr_phrase_counted(board->slices.at[0].n, "user").text,
                     by_time ? "global time" : "last-item");
    if (board->evaluation.sampled_negatives)
        sr_phrase_add(
            &line, " ", "%s, which gives far higher scores than the whole catalogue would",
            sr_phrase_counted(board->evaluation.sampled_negatives, "sampled negative").text);
    else
        sr_phrase_add(&line, " ", "the whole catalogue");
    sr_phrase_add(&line, "; ", "seen items are %s.",
                  strcmp(sr_field_text(protocol, "seen"), "keep") ? "excluded" : "kept");
    if (board->evaluation.max_history)
        sr_phrase_add(&line, " ", "Models see at most %s of a history, the latest.",
                      sr_phrase_counted(board->evaluation.max_history, "event").text);
    if (board->evaluation.popularity_penalty != 0)
        sr_phrase_add(&line, " ", "Scores have a popularity penalty of %g.",
                      board->evaluation.popularity_penalty);
    if (any_tagged(board))
        sr_phrase_add(&line, " ",
                      "Models marked +tags read the items' tags as well as their ids, so their "
                      "scores do not compare with those from ids alone.");
    sr_phrase next = entries_with_query_time(board, "next");
    sr_phrase last = entries_with_query_time(board, "last");
    if (next.text[0])
        sr_phrase_add(&line, " ",
                      "Query time: that of the target, which no other model is told, for %s.",
                      next.text);
    if (last.text[0])
        sr_phrase_add(&line, " ", "Query time: that of the history's last event, for %s.",
                      last.text);
    if (!next.text[0] && !last.text[0])
        sr_phrase_add(&line, " ", "Query time: none, as no seqrec model here reads times.");
    for (int64_t i = 0; i < board->entry_count; i++)
        if (!board->entries[i].kind)
            return sr_phrase_of("%s Outside models are scored from their lists; seqrec cannot "
                                "check what they were trained on or told.",
                                line.text);
    return line;
}
