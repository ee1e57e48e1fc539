#include "report/pairs.h"

#include "models/model.h"

const sr_pair_kind sr_pair_kinds[] = {
    [SR_PAIR_BFT] = {"bft", "BFT"},
    [SR_PAIR_TAGS] = {"tags", "tags", " item_features item_words id_dropout tag_rate "},
    [SR_PAIR_LOSS] = {"loss", "the loss", " loss negatives sampler gbce_t "},
    [SR_PAIR_RERANK] = {"rerank", "the reranker", " rerank signals item_words "},
    [SR_PAIR_WORDS] = {"words", "title words", " item_words tags_fingerprint "},
    [SR_PAIR_REFIT] = {"refit", "the refit", " refit "},
    [SR_PAIR_ASKED] = {"asked"},
    [SR_PAIR_LEADERS] = {"leaders", .picked = "the two highest"},
    [SR_PAIR_FAMILIES] = {"families", .picked = "the best encoder and the best counted model"},
};

/* Whether a setting is part of what the pair is compared on. */
static bool is_subject(const char *key, sr_pair_reason reason, bool with_gbce) {
    if (!strcmp(key, "skip_seen")) /* Either softmax can skip or not, but gBCE never does. */
        return reason == SR_PAIR_LOSS && with_gbce;
    const char *subjects = sr_pair_kinds[reason].settings;
    if (!subjects)
        return !strncmp(key, "bft_", 4);
    return strstr(subjects, sr_text_of(" %s ", key).text) != NULL;
}

sr_text sr_pairs_confounders(const sr_entry *entry, const sr_entry *other, sr_pair_reason reason) {
    sr_text line = {""};
    bool with_gbce = !strcmp(entry->loss, "gbce") || !strcmp(other->loss, "gbce");
    const char *key;
    json_t *value;
    json_object_foreach(entry->settings, key, value) {
        if (!is_subject(key, reason, with_gbce) && sr_entry_differs(entry, other, key))
            sr_text_add_setting(&line, key, value);
    }
    return line;
}

static bool answers_to(const sr_entry *entry, const char *name) {
    return !strcmp(entry->name.text, name) || !strcmp(entry->label.text, name) ||
           !strcmp(entry->title.text, name);
}

static bool may_be_baseline(const sr_entry *other, const char *name, sr_pair_reason reason) {
    return answers_to(other, name) && (other->kind || reason == SR_PAIR_ASKED) &&
           !(reason == SR_PAIR_TAGS && other->tagged) &&
           !(reason == SR_PAIR_WORDS && (other->words || !other->tagged)) &&
           !(reason == SR_PAIR_REFIT && other->refitted) &&
           !(reason == SR_PAIR_LOSS && sr_entry_has_other_loss(other));
}

/* For a reranked entry that of the held-out users, so that entries of one name compare. 0 if
 * unknown. */
static double validation_score(const sr_entry *entry) {
    if (!entry->reranked)
        return fmax(sr_entry_mean(entry, "training", "valid_ndcg@10"), 0);
    double sum = 0;
    for (int64_t run = 0; run < entry->count; run++) {
        const json_t *training = sr_entry_member(entry, run, "training");
        sum += fmax(sr_json_number_in(training, "reranker", "ndcg@10"),
                    sr_json_number_in(training, "reranker", "first_stage_ndcg@10"));
    }
    return fmax(sum / (double)entry->count, 0);
}

/* Of the entries with this name, the one most like `entry`: in its refit, then in its tags and
 * words, then in its loss, then in all its settings. Among equals, the best on validation. NULL if
 * there is none. */
static const sr_entry *counterpart(const sr_leaderboard *board, const sr_entry *entry,
                                   const char *name, sr_pair_reason reason) {
    const sr_entry *best = NULL;
    double best_merit = -1;
    SR_EACH_ENTRY(other, board) {
        double merit = validation_score(other);
        if (other->kind)
            merit += 32 * (other->refitted == entry->refitted) +
                     16 * (other->tagged == entry->tagged) + 8 * (other->words == entry->words) +
                     4 * !strcmp(other->loss, entry->loss) +
                     2 * !sr_pairs_confounders(entry, other, reason).text[0];
        if (other != entry && may_be_baseline(other, name, reason) && merit > best_merit) {
            best = other;
            best_merit = merit;
        }
    }
    return best;
}

static const sr_entry *asked_counterpart(const sr_leaderboard *board, const sr_entry *entry,
                                         const json_t *names) {
    bool named = answers_to(entry, sr_json_text_at(names, 0));
    return named ? counterpart(board, entry, sr_json_text_at(names, 1), SR_PAIR_ASKED) : NULL;
}

bool sr_pairs_possible(const sr_leaderboard *board, const json_t *names) {
    SR_EACH_ENTRY(entry, board)
        if (asked_counterpart(board, entry, names))
            return true;
    return false;
}

/* Does nothing without two entries, or if the two are already compared, in either order. */
static sr_status add_pair(sr_leaderboard *board, const sr_entry *model, const sr_entry *baseline,
                          sr_pair_reason reason, sr_error *error) {
    if (!model || !baseline || isnan(model->standing + baseline->standing))
        return SR_OK;
    for (int64_t i = 0; i < board->pair_count; i++) {
        const sr_pair *pair = &board->pairs[i];
        if ((pair->model == model && pair->baseline == baseline) ||
            (pair->model == baseline && pair->baseline == model))
            return SR_OK;
    }
    SR_TRY(sr_reserve(&board->pairs, &board->pair_capacity, board->pair_count + 1,
                      sizeof *board->pairs, error));
    sr_pair *pair = &board->pairs[board->pair_count++];
    *pair = (sr_pair){model, baseline, reason};
    for (int headline = 0; headline < SR_HEADLINES; headline++)
        SR_TRY(sr_paired_compare(pair->differences[headline], (sr_runs){model->count, model->cases},
                                 (sr_runs){baseline->count, baseline->cases},
                                 board->metrics[board->headlines[headline]], board->slices.at,
                                 board->slices.main_count, error));
    return SR_OK;
}

/* The entry that shows what the subject of such a pair did for `entry`; NULL if there is none. */
static const sr_entry *plain_twin(const sr_leaderboard *board, const sr_entry *entry,
                                  sr_pair_reason reason) {
    const bool has[SR_PAIR_ASKED] = {[SR_PAIR_BFT] = entry->kind && entry->kind->backbone,
                                     [SR_PAIR_TAGS] = entry->tagged,
                                     [SR_PAIR_LOSS] = sr_entry_has_other_loss(entry),
                                     [SR_PAIR_RERANK] = entry->reranked,
                                     [SR_PAIR_WORDS] = entry->words,
                                     [SR_PAIR_REFIT] = entry->refitted};
    if (!entry->kind || !has[reason])
        return NULL;
    sr_text name = sr_text_of("%s%s", reason == SR_PAIR_BFT ? entry->kind->backbone : entry->model,
                              entry->reranked && reason != SR_PAIR_RERANK ? SR_RERANK_SUFFIX : "");
    return counterpart(board, entry, name.text, reason);
}

static const sr_entry *highest(const sr_leaderboard *board, bool (*is_wanted)(const sr_entry *)) {
    SR_EACH_ENTRY(entry, board)
        if (is_wanted(entry))
            return entry;
    return NULL;
}

static sr_status test_against_highest(sr_leaderboard *board, int headline, sr_error *error) {
    int64_t metric = board->headlines[headline];
    const sr_entry *best = board->entries;
    SR_EACH_ENTRY(entry, board)
        best = entry->scores[metric][0].mean > best->scores[metric][0].mean ? entry : best;
    SR_EACH_ENTRY(entry, board) {
        sr_difference gap = {.p = NAN};
        if (entry != best)
            SR_TRY(sr_paired_compare(&gap, (sr_runs){best->count, best->cases},
                                     (sr_runs){entry->count, entry->cases}, board->metrics[metric],
                                     board->slices.at, 1, error));
        entry->p_behind[headline] = gap.p;
    }
    return SR_OK;
}

sr_status sr_pairs_add(sr_leaderboard *board, const json_t *asked, sr_error *error) {
    for (int headline = 0; headline < SR_HEADLINES; headline++)
        SR_TRY(test_against_highest(board, headline, error));
    for (sr_pair_reason reason = SR_PAIR_BFT; reason < SR_PAIR_ASKED; reason++)
        SR_EACH_ENTRY(entry, board)
            SR_TRY(add_pair(board, entry, plain_twin(board, entry, reason), reason, error));
    for (size_t i = 0; i < json_array_size(asked); i++)
        SR_EACH_ENTRY(entry, board)
            SR_TRY(add_pair(board, entry, asked_counterpart(board, entry, json_array_get(asked, i)),
                            SR_PAIR_ASKED, error));
    if (board->entry_count < 2)
        return SR_OK;
    SR_TRY(add_pair(board, &board->entries[0], &board->entries[1], SR_PAIR_LEADERS, error));
    return add_pair(board, highest(board, sr_entry_is_network),
                    highest(board, sr_entry_is_baseline), SR_PAIR_FAMILIES, error);
}
