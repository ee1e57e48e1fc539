#include "train/defaults.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/tags.h"
#include "features/profile.h"
#include "features/words.h"
#include "rerank/signals.h"
#include "train/teach.h"

/* The defaults that depend on the data. docs/training.md gives the reasons. */
typedef struct recipe {
    int64_t max_len, batch;
    double input_dropout, dropout, attention_dropout, mask_rate;
} recipe;

/* By whether histories are long, and then by whether the model is masked. */
static const recipe RECIPES[2][2] = {
    {{50, 128, 0.5, 0.15, 0.15, 0.5}, {50, 64, 0.1, 0.1, 0.1, 0.5}},
    {{200, 32, 0.2, 0.2, 0.1, 0.2}, {200, 32, 0.1, 0.1, 0.1, 0.2}},
};

/* Weight decay shrinks a weight by 1/e in this many epochs, unless that takes more than the most.
 */
static const double DECAY_EPOCHS = 10, MOST_DECAY = 0.3;

static const double MOST_REPEATS = 0.01; /* Of the training events, for --skip-seen. */

enum { LONG_HISTORY = 40, MIN_STEPS_AN_EPOCH = 64, MIN_BATCH = 16, MASKED_SLOWDOWN = 4 };

enum { MOST_SOFTMAX_ITEMS = 50000, SHARED_NEGATIVES = 1024, OWN_NEGATIVES = 256 };
enum { VALID_USERS = 50000, LARGE_CATALOGUE_VALID_USERS = 10000 };

/* Fills in what was left to "auto", and lists it. */
typedef struct chooser {
    char text[512];
    int length;
} chooser;

static void choose_real(chooser *chosen, double *field, const char *name, double value) {
    if (!isnan(*field))
        return;
    *field = value;
    if (name)
        chosen->length +=
            snprintf(chosen->text + chosen->length, sizeof chosen->text - (size_t)chosen->length,
                     " --%s %.10g", name, value);
}

static void choose_integer(chooser *chosen, int64_t *field, const char *name, int64_t value) {
    double real = *field == SR_UNSET ? NAN : (double)*field;
    choose_real(chosen, &real, name, (double)value);
    *field = (int64_t)real;
}

static bool has_three_targets(const sr_dataset *dataset, int64_t user) {
    int64_t count = 0;
    for (int64_t at = 0; at < dataset->train_lengths[user] && count < 3; count++)
        at += sr_dataset_targets(dataset, user, at).length;
    return count == 3;
}

static void choose_schedule(chooser *chosen, sr_train_settings *training, bool masked,
                            const sr_dataset *dataset, const sr_reporter *reporter) {
    bool fit_all = dataset->protocol.split == SR_SPLIT_NONE, has_targets = false;
    for (int64_t user = 0; user < dataset->users.names.count; user++)
        has_targets |=
            fit_all ? has_three_targets(dataset, user) : dataset->valid_positions[user] >= 0;
    if (!has_targets && training->eval_every != 0)
        sr_report_warning(reporter,
                          "no user has a validation target, so training cannot stop early");
    if (!has_targets || (fit_all && training->epochs != SR_UNSET))
        training->eval_every = 0;
    int64_t slowdown = masked ? MASKED_SLOWDOWN : 1;
    choose_integer(chosen, &training->eval_every, "eval-every", slowdown);
    bool validates = training->eval_every > 0;
    choose_integer(chosen, &training->epochs, "epochs", slowdown * (validates ? 200 : 30));
    choose_integer(chosen, &training->patience, validates ? "patience" : NULL, slowdown * 8);
}

static void choose_valid_users(chooser *chosen, sr_train_settings *training,
                               const sr_dataset *dataset) {
    int64_t most =
        dataset->items.logged > MOST_SOFTMAX_ITEMS ? LARGE_CATALOGUE_VALID_USERS : VALID_USERS;
    bool samples = training->eval_every && dataset->users.names.count > most;
    choose_integer(chosen, &training->valid_users, samples ? "valid-users" : NULL,
                   samples ? most : 0);
}

static void choose_loss(sr_train_settings *training, const char *model, const sr_dataset *dataset,
                        const sr_reporter *reporter) {
    long long items = dataset->items.logged;
    bool automatic = training->loss == SR_LOSS_AUTO;
    if (automatic)
        training->loss = items > MOST_SOFTMAX_ITEMS ? SR_LOSS_SAMPLED : SR_LOSS_SOFTMAX;
    bool full = training->loss == SR_LOSS_SOFTMAX, binary = training->loss == SR_LOSS_GBCE;
    if (!full && training->negatives == SR_UNSET)
        training->negatives = binary ? OWN_NEGATIVES : SHARED_NEGATIVES;
    training->negatives = sr_min(training->negatives, items);
    if (automatic && full)
        sr_report_note(reporter, "%s: for %lld items, chose --loss softmax", model, items);
    else if (automatic)
        sr_report_note(reporter, "%s: for %lld items, chose --loss sampled --negatives %lld", model,
                       items, (long long)training->negatives);
}

/* Where users do repeat items, a model must learn what a seen item is worth. */
static sr_status choose_skipping(sr_train_settings *training, const char *model,
                                 const sr_dataset *dataset, const sr_reporter *reporter,
                                 sr_error *error) {
    if (training->loss == SR_LOSS_GBCE ||
        (training->skip_seen == SR_UNDECIDED && dataset->protocol.seen == SR_SEEN_KEEP))
        training->skip_seen = SR_OFF;
    if (training->skip_seen != SR_UNDECIDED)
        return SR_OK;
    sr_habits habits;
    SR_TRY(sr_dataset_habits(&habits, dataset, error));
    training->skip_seen = habits.repeats <= MOST_REPEATS;
    if (training->skip_seen == SR_ON)
        sr_report_note(reporter, "%s: as users hardly repeat items, chose --skip-seen", model);
    return SR_OK;
}

static sr_status choose_tags(sr_model_settings *settings, const char *model, const sr_items *items,
                             const sr_reporter *reporter, sr_error *error) {
    sr_switch *wish = &settings->item_features;
    bool exist = *wish != SR_OFF && sr_tags_exist(items);
    if (settings->item_words && !(exist && sr_items_have_titles(items)))
        return SR_FAIL(error, "--item-words needs titles that share words, and these items have "
                              "none; ingest them with --items FILE");
    if (*wish == SR_ON && !exist)
        return SR_FAIL(error, "--item-features needs tags, and no item with training events has "
                              "any; ingest them with --items FILE, or give --no-item-features");
    if (*wish == SR_UNDECIDED && exist && !settings->item_words)
        sr_report_note(reporter,
                       "%s: using the items' tags; --no-item-features trains on ids alone", model);
    *wish = exist;
    return SR_OK;
}

/* Decides whether the run reads the items' tags and words, and if so names them. */
static sr_status choose_content(sr_fingerprint *tags, sr_model_settings *settings,
                                const char *model, const sr_dataset *dataset,
                                const sr_reporter *reporter, sr_error *error) {
    sr_items items = {0};
    sr_status status = sr_items_describe(&items, &dataset->items, settings->item_words, error);
    if (status == SR_OK)
        status = choose_tags(settings, model, &items, reporter, error);
    if (status == SR_OK && settings->item_features == SR_ON)
        *tags = sr_tags_fingerprint(&items);
    sr_items_free(&items);
    return status;
}

/* To two significant digits, so that what is printed is what is used. */
static double usual_decay(const sr_train_options *options, const sr_dataset *dataset) {
    int64_t windows = 0, window = options->model.max_len;
    for (int64_t user = 0; user < dataset->users.names.count; user++) {
        int64_t count = (dataset->train_lengths[user] + window - 2) / window;
        windows += options->training.windows == SR_WINDOWS_LAST ? count > 0 : count;
    }
    double steps = DECAY_EPOCHS * (double)windows / (double)options->training.batch;
    char digits[32];
    snprintf(digits, sizeof digits, "%.2g", fmin(MOST_DECAY, 1 / (options->training.lr * steps)));
    return strtod(digits, NULL);
}

static void choose(sr_train_options *options, const sr_model_kind *kind, const sr_dataset *dataset,
                   const sr_reporter *reporter) {
    int64_t users = 0, events = 0;
    for (int64_t user = 0; user < dataset->users.names.count; user++)
        if (dataset->train_lengths[user] >= 2) {
            users++;
            events += dataset->train_lengths[user];
        }
    bool masked = kind->traits & SR_MASKING, is_long = events > LONG_HISTORY * users;
    const sr_bft_settings *bft = &options->model.bft;
    /* Not switched off unasked, since a released checkpoint must resume under its own command. */
    if (is_long && masked && kind->traits & SR_BFT && bft->gain && bft->gain_gradient)
        sr_report_warning(
            reporter,
            "%s may stall on long histories; if so, train afresh with --no-bft-gain-gradient",
            kind->name);
    const recipe *usual = &RECIPES[is_long][masked];
    int64_t batch = usual->batch;
    while (batch > MIN_BATCH && batch * MIN_STEPS_AN_EPOCH > users)
        batch /= 2;

    chooser chosen = {""};
    sr_model_settings *model = &options->model;
    sr_train_settings *training = &options->training;
    choose_integer(&chosen, &model->max_len, "max-len", usual->max_len);
    choose_real(&chosen, &model->input_dropout, "input-dropout",
                isnan(model->dropout) ? usual->input_dropout : model->dropout);
    choose_real(&chosen, &model->dropout, "dropout", usual->dropout);
    choose_real(&chosen, &model->attention_dropout,
                kind->traits & SR_ATTENTION ? "attention-dropout" : NULL,
                fmin(usual->attention_dropout, model->dropout));
    choose_real(&chosen, &training->mask_rate, masked ? "mask-rate" : NULL, usual->mask_rate);
    choose_integer(&chosen, &training->batch, "batch", batch);
    choose_real(&chosen, &training->weight_decay, "weight-decay", usual_decay(options, dataset));
    choose_schedule(&chosen, training, masked, dataset, reporter);
    choose_valid_users(&chosen, training, dataset);
    if (chosen.length)
        sr_report_note(reporter, "%s: for histories of %.1f training events on average, chose%s",
                       kind->name, (double)events / (double)sr_max(users, 1), chosen.text);
}

sr_status sr_train_check(const sr_model_kind *kind, const sr_dataset *dataset, sr_error *error) {
    if (kind->traits & SR_NEEDS_TIMES && !dataset->events.times)
        return SR_FAIL(error, "%s needs times, and this log has none; use popular", kind->name);
    if (kind->traits & SR_NEEDS_SEEN && dataset->protocol.seen != SR_SEEN_KEEP)
        return SR_MISUSE(error,
                         "%s recommends a user's own items, which --seen exclude leaves out; give "
                         "--seen keep",
                         kind->name);
    return SR_OK;
}

void sr_train_settle_refit(sr_train_settings *training, const sr_dataset *dataset,
                           const sr_reporter *reporter) {
    if (!training->refit || dataset->protocol.split != SR_SPLIT_NONE)
        return;
    sr_report_warning(
        reporter, "--split none always ends with a fit on all the events, so --refit is ignored");
    training->refit = false;
}

static sr_status resolve(sr_train_options *options, sr_fingerprint *tags, const sr_model_kind *kind,
                         const sr_dataset *dataset, const sr_reporter *reporter, sr_error *error) {
    sr_train_settings *training = &options->training;
    unsigned traits = kind->traits & ~(dataset->events.times ? 0 : SR_FADING);
    sr_train_options_prune(options, traits, kind->name, reporter);
    sr_train_settle_refit(training, dataset, reporter);
    if (kind->family->choose)
        kind->family->choose(&options->model);
    if (sr_train_traits(traits, options) & SR_CONTENT)
        SR_TRY(choose_content(tags, &options->model, kind->name, dataset, reporter, error));
    else
        options->model.item_features = SR_OFF;
    if (!(traits & SR_GRADIENTS))
        return SR_OK;
    if (training->lr * training->weight_decay >= 1)
        return SR_MISUSE(error,
                         "--lr %g times --weight-decay %g is at least 1, so every step would "
                         "erase the weights; lower one of them",
                         training->lr, training->weight_decay);
    choose_loss(training, kind->name, dataset, reporter);
    sr_train_options_prune(options, kind->traits, kind->name, reporter);
    if (training->loss == SR_LOSS_GBCE)
        training->sampler = SR_SAMPLER_UNIFORM;
    choose(options, kind, dataset, reporter);
    return choose_skipping(training, kind->name, dataset, reporter, error);
}

sr_status sr_train_record(json_t **record, const sr_model_kind *kind, const sr_dataset *dataset,
                          const sr_train_options *options, const sr_reporter *reporter,
                          sr_error *error) {
    SR_TRY(sr_train_check(kind, dataset, error));
    sr_train_options resolved = *options;
    sr_fingerprint tags = {""};
    SR_TRY(resolve(&resolved, &tags, kind, dataset, reporter, error));
    bool tagged = resolved.model.item_features == SR_ON;
    if (!tagged) {
        resolved.training.id_dropout = 0;
        resolved.training.tag_rate = NAN;
    }
    sr_fingerprint fingerprint = sr_dataset_fingerprint(dataset);
    *record = json_pack("{ss so so so ss sb ss*}", "model", kind->name, "settings",
                        sr_settings_to_json(sr_model_settings_table, &resolved.model), "training",
                        sr_settings_to_json(sr_train_settings_table, &resolved.training),
                        "protocol", sr_settings_to_json(sr_protocol_table, &dataset->protocol),
                        "fingerprint", fingerprint.text, "has_times", dataset->events.times != NULL,
                        "tags_fingerprint", tagged ? tags.text : NULL);
    if (!*record)
        return SR_FAIL(error, "cannot record the settings: is their text UTF-8?");
    if (!resolved.training.signals)
        return SR_OK;
    /* One set has one spelling, so that its runs compare as equal. */
    unsigned signals;
    sr_status status = sr_signals_of_record(&signals, *record, error);
    if (status == SR_OK && json_object_set_new(json_object_get(*record, "training"), "signals",
                                               json_string(sr_signals_spell(signals).text)) == 0)
        return SR_OK;
    json_decref(*record);
    *record = NULL;
    return status == SR_OK ? SR_NO_MEMORY(error) : status;
}
