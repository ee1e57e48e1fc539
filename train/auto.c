#include "train/auto.h"

#include <string.h>
#include <unistd.h>

#include "eval/paired.h"
#include "eval/ranker.h"
#include "train/defaults.h"
#include "train/train.h"

enum { MOST_USERS = 10000, LEAST_HELD_OUT = 30, NAME_SIZE = 40 };

static const sr_metric NDCG = {SR_NDCG, SR_HEADLINE_CUTOFF}, HR = {SR_HR, SR_HEADLINE_CUTOFF};

/* A run that has come as far as its validation. */
typedef struct candidate {
    sr_train_options options;
    sr_train_job job;
    sr_reporter reporter; /* The contest's, but it also stops at `limit`. */
    const sr_reporter *outer;
    double limit;
    sr_stages stages;
    char name[NAME_SIZE];
    sr_cases cases;
    double ndcg;
} candidate;

typedef struct contest {
    const sr_train_job *job;
    sr_train_options options;
    sr_choices *choices;
    double deadline;
    double rerank_seconds; /* That the latest reranker took, whether or not it was used. */
    candidate *best;
    /* What a shop has without us: the better of trending, or popular, and repeat. */
    char baseline[NAME_SIZE];
    sr_cases baseline_cases;
    int baselines;
    json_t *scores;
} contest;

static void free_candidate(candidate *one) {
    if (!one)
        return;
    sr_stages_free(&one->stages);
    sr_cases_free(&one->cases);
    free(one);
}

static void pass_message(void *context, sr_message_kind kind, const char *text) {
    const sr_reporter *outer = ((candidate *)context)->outer;
    if (outer && outer->message)
        outer->message(outer->context, kind, text);
}

static void pass_progress(void *context, double fraction, const char *text) {
    sr_report_progress(((candidate *)context)->outer, fraction, "%s", text);
}

static bool is_over(void *context) {
    const candidate *one = context;
    return sr_report_should_stop(one->outer) || sr_monotonic_seconds() > one->limit;
}

static bool wants_reranker(const contest *all) {
    return all->options.training.rerank || !sr_settings_given(all->choices->given, "rerank");
}

static bool is_reranked(const candidate *one) {
    return json_is_true(json_object_get(one->stages.progress.reranker, "used"));
}

/* All candidates meet the same users: those that a reranker holds out, if there are enough. */
static sr_status score(candidate *one, const contest *all, sr_error *error) {
    const sr_stages *stages = &one->stages;
    if (!stages->dataset->targets[SR_PART_VALID])
        return SR_OK;
    if (wants_reranker(all))
        SR_TRY(sr_cases_held_out(&one->cases, stages->dataset, MOST_USERS, error));
    if (sr_cases_count_baskets(&one->cases) < LEAST_HELD_OUT) {
        sr_cases_free(&one->cases);
        SR_TRY(sr_cases_sample(&one->cases, stages->dataset, SR_PART_VALID, MOST_USERS, error));
    }
    const sr_rank_job job = {stages->model, stages->dataset, &(sr_eval_settings){SR_PART_VALID},
                             &stages->device, &one->reporter};
    SR_TRY(sr_cases_rank(&one->cases, NULL, 0, &job, error));
    one->ndcg = sr_metric_mean(NDCG, &one->cases, NULL);
    json_t *row = json_pack("{ss sf sf}", "model", one->name, "ndcg@10", one->ndcg, "hr@10",
                            sr_metric_mean(HR, &one->cases, NULL));
    return json_array_append_new(all->scores, row) == 0 ? SR_OK : SR_NO_MEMORY(error);
}

/* A last fit takes about as long as the first, so where one follows, a candidate gets under half of
 * the time that is left. A baseline always runs. */
static sr_status run_candidate(candidate *one, contest *all, const sr_model_kind *kind,
                               bool reranks, bool is_baseline, sr_error *error) {
    double start = sr_monotonic_seconds();
    bool again = all->job->dataset->protocol.split == SR_SPLIT_NONE || all->options.training.refit;
    double share = (all->deadline - start) * (again ? 0.42 : 0.9);
    *one = (candidate){all->options,
                       *all->job,
                       {pass_message, pass_progress, is_over, one},
                       all->job->reporter,
                       is_baseline ? INFINITY : start + share};
    one->options.training.rerank = reranks;
    sr_train_options_prune(&one->options, kind->traits, kind->name, NULL);
    one->job.kind = kind;
    one->job.options = &one->options;
    one->job.reporter = &one->reporter;
    one->job.contested = true;
    one->job.quiet_data = all->best != NULL;
    one->job.last_epoch_by = one->limit - (reranks ? 2 * all->rerank_seconds : 0) - share / 20;
    snprintf(one->name, sizeof one->name, "%s", kind->name);
    if (is_over(one))
        return SR_STOP(error, "stopped");
    SR_TRY(sr_train_begin(&one->stages, &one->job, error));
    all->rerank_seconds = one->stages.rerank_seconds;
    /* A run that resumes in its last fit had won already. */
    one->ndcg = one->stages.model ? 0 : INFINITY;
    if (is_reranked(one))
        snprintf(one->name, sizeof one->name, "%s" SR_RERANK_SUFFIX, kind->name);
    else if (reranks && kind == all->best->job.kind)
        return SR_OK;
    return one->stages.model ? score(one, all, error) : SR_OK;
}

static sr_status note_baseline(contest *all, const candidate *one, sr_error *error) {
    all->baselines++;
    sr_cases_free(&all->baseline_cases);
    all->baseline_cases = one->cases;
    memcpy(all->baseline, one->name, NAME_SIZE);
    if (!(all->baseline_cases.at = sr_allocate(one->cases.count, sizeof(sr_case))))
        return SR_NO_MEMORY(error);
    for (int64_t i = 0; i < one->cases.count; i++)
        all->baseline_cases.at[i] = one->cases.at[i];
    return SR_OK;
}

/* With nothing to validate on, the later baseline leads: repeat, which runs if users repeat. */
static bool displaces(const candidate *one, const candidate *best) {
    return !best || !best->cases.count || one->ndcg > best->ndcg;
}

/* Trains one more model, if the data supports it, and keeps the better of it and the best so far.
 */
static sr_status enter(contest *all, const char *name, bool reranks, bool is_baseline,
                       sr_error *error) {
    const sr_model_kind *kind;
    SR_TRY(sr_model_kind_find(&kind, name, error));
    if (sr_train_check(kind, all->job->dataset, error) != SR_OK)
        return SR_OK;
    candidate *one = sr_allocate(1, sizeof *one), *loser = one;
    sr_status status =
        one ? run_candidate(one, all, kind, reranks, is_baseline, error) : SR_NO_MEMORY(error);
    if (status == SR_STOPPED && !sr_report_should_stop(all->job->reporter)) {
        sr_report_note(all->job->reporter, "auto: no time for %s%s; --minutes gives more", name,
                       reranks ? SR_RERANK_SUFFIX : "");
        status = SR_OK;
    } else if (status == SR_OK && displaces(one, all->best)) {
        loser = all->best;
        all->best = one;
    }
    if (status == SR_OK && loser && sr_stages_have_epochs(&loser->stages))
        unlink(loser->stages.checkpoint_path);
    free_candidate(loser);
    return status == SR_OK && is_baseline ? note_baseline(all, all->best, error) : status;
}

static bool has_sequences(const sr_dataset *dataset) {
    for (int64_t user = 0; user < dataset->users.names.count; user++)
        if (dataset->train_lengths[user] > 1)
            return true;
    return false;
}

static sr_status hold_contest(contest *all, sr_error *error) {
    SR_TRY(
        enter(all, all->job->dataset->events.times ? "trending" : "popular", false, true, error));
    SR_TRY(enter(all, "repeat", false, true, error));
    if (!all->best->cases.count)
        return SR_OK;
    SR_TRY(enter(all, "markov", false, false, error));
    SR_TRY(enter(all, "itemknn", false, false, error));
    if (wants_reranker(all))
        SR_TRY(enter(all, all->best->job.kind->name, true, false, error));
    return has_sequences(all->best->stages.dataset)
               ? enter(all, "sasrec", wants_reranker(all), false, error)
               : SR_OK;
}

static sr_status judge(char *verdict, size_t size, const contest *all, sr_error *error) {
    const candidate *best = all->best;
    const char *rivals = all->baselines > 1 ? "both baselines" : all->baseline;
    sr_difference gain;
    if (!best->stages.model) {
        snprintf(verdict, size, "%s had beaten %s when the run was stopped.", best->name, rivals);
    } else if (!best->cases.count) {
        snprintf(verdict, size,
                 "No user has enough events to validate on, so the baseline %s is served.",
                 best->name);
    } else if (!strcmp(best->name, all->baseline)) {
        snprintf(verdict, size, "No model beats the baseline %s on validation, so that is served.",
                 best->name);
    } else {
        const sr_slice overall = {.item_count = {0, SR_NO_LIMIT}, {0, SR_NO_LIMIT}};
        SR_TRY(sr_paired_compare(&gain, (sr_runs){1, &best->cases},
                                 (sr_runs){1, &all->baseline_cases}, NDCG, &overall, 1, error));
        snprintf(verdict, size, "%s beats %s on validation: NDCG@10 %.4f against %s's %.4f%s.",
                 best->name, rivals, gain.model, all->baseline, gain.baseline,
                 gain.p < 0.05 ? ""
                               : ", though by no more than chance might give with so few users");
    }
    return SR_OK;
}

/* Notes what the contest chose, in the winner's record. */
static sr_status record_outcome(contest *all, sr_error *error) {
    candidate *best = all->best;
    sr_stages *stages = &best->stages;
    char verdict[256], epochs[24];
    SR_TRY(judge(verdict, sizeof verdict, all, error));
    SR_TRY(sr_choices_add(all->choices, "model", best->job.kind->name,
                          best->cases.count || !stages->model
                              ? "it led to the best validation score"
                              : "nothing can be compared",
                          error));
    bool reranked = is_reranked(best);
    if (!sr_settings_given(all->choices->given, "rerank") ||
        reranked != all->options.training.rerank)
        SR_TRY(sr_choices_add(all->choices, "rerank", reranked ? "true" : "false",
                              reranked ? "it raised the winner's score" : "no reranked model led",
                              error));
    snprintf(epochs, sizeof epochs, "%lld",
             stages->progress.search ? stages->progress.chosen_epochs
                                     : stages->progress.state.best_epoch);
    bool epochs_validated = stages->settings.eval_every > 0;
    if (sr_stages_have_epochs(stages))
        SR_TRY(sr_choices_add(all->choices, "epochs", epochs,
                              epochs_validated
                                  ? "that epoch validated best in the time that there was"
                                  : "that many were given, or fitted in the time",
                              error));
    stages->choices = json_pack(
        "{sO so sI sO ss}", "choices", all->choices->made, "flags",
        sr_choices_spell(all->choices, sr_train_traits(best->job.kind->traits, &best->options)),
        "users", (json_int_t)sr_cases_count_baskets(&all->baseline_cases), "scores", all->scores,
        "verdict", verdict);
    return stages->choices ? SR_OK : SR_NO_MEMORY(error);
}

static sr_status run(json_t **summary, contest *all, sr_error *error) {
    sr_train_options unread = all->options;
    unread.training.rerank = wants_reranker(all);
    sr_train_options_prune(&unread,
                           SR_GRADIENTS | SR_HEADS | SR_ATTENTION | SR_FADING | SR_TRANSITIONS |
                               SR_NEIGHBOURS,
                           "auto", all->job->reporter);
    sr_train_settle_refit(&all->options.training, all->job->dataset, all->job->reporter);
    SR_TRY(sr_choose_options(&all->options, all->choices, all->job->dataset, error));
    SR_TRY(hold_contest(all, error));
    SR_TRY(record_outcome(all, error));
    all->best->limit = INFINITY;
    all->best->job.last_epoch_by = 0;
    return sr_train_end(summary, &all->best->stages, error);
}

sr_status sr_auto_train(json_t **summary, const sr_train_job *job, sr_choices *choices,
                        double deadline, sr_error *error) {
    contest all = {job, *job->options, choices, deadline, .scores = json_array()};
    sr_status status = run(summary, &all, error);
    free_candidate(all.best);
    sr_cases_free(&all.baseline_cases);
    json_decref(all.scores);
    return status;
}
