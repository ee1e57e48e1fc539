#include "study/bench.h"

#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "ingest/resolve.h"
#include "study/fields.h"
#include "study/run.h"

typedef struct bench {
    const sr_bench_job *job;
    sr_plan plan;
    sr_agenda agenda;
    sr_reporter run_reporter;
    sr_venue venue;
    sr_strings databases; /* One for each source. */
    int64_t failures;
} bench;

/* The settings with which a model runs on the present dataset. */
typedef struct choice {
    sr_train_options options;
    json_t *tuning; /* NULL where there was nothing to choose between. */
    bool failed;    /* At every point of the grid. */
} choice;

/* Reports and counts a failure, so that only a stop is left to pass on. */
static sr_status absorb(bench *state, sr_status status, const char *what, const sr_error *error) {
    if (status == SR_OK || status == SR_STOPPED)
        return status;
    sr_report_warning(state->job->reporter, "%s failed: %s", what, error->message);
    state->failures++;
    return SR_OK;
}

static sr_status begin_run(bench *state, int64_t model, const char *detail, sr_error *error) {
    sr_phrase label =
        sr_phrase_of("%s on %s", state->plan.kinds[model]->name, state->venue.name.text);
    if (detail[0])
        sr_phrase_add(&label, ", ", "%s", detail);
    sr_agenda_begin(&state->agenda, model, label.text);
    if (sr_report_should_stop(state->job->reporter))
        return SR_STOP(error, "stopped");
    sr_report_note(state->job->reporter, "%s: %s", sr_agenda_spell(&state->agenda).text,
                   label.text);
    return SR_OK;
}

static sr_status end_run(bench *state, sr_run *run, sr_status status, const sr_error *error) {
    const json_t *summary = json_object_get(run->training, "summary");
    sr_agenda_learn(&state->agenda, sr_field_number(summary, "train_seconds"));
    if (status == SR_OK && !run->worked)
        sr_report_note(&state->run_reporter, "already finished; skipped");
    sr_run_close(run, status, error);
    return absorb(state, status, state->agenda.label.text, error);
}

static sr_status run_seed(bench *state, int64_t model, const choice *chosen, int64_t index,
                          sr_error *error) {
    const sr_model_kind *kind = state->plan.kinds[model];
    sr_train_options options = chosen->options;
    options.training.seed += index;
    sr_phrase seed = sr_phrase_of("seed %lld", (long long)options.training.seed);
    SR_TRY(begin_run(state, model, kind->encoder ? seed.text : "", error));
    sr_run run;
    sr_status status = sr_run_open(&run, &state->venue, kind, &options, error);
    if (status == SR_OK)
        status = sr_run_finish(&run, chosen->tuning, error);
    return end_run(state, &run, status, error);
}

/* Adds a point to `trials`, by its run's folder: points that differ only in settings which the
 * model ignores are one trial. `*ndcg` is NaN if it fails. */
static sr_status run_trial(double *ndcg, json_t *trials, bench *state, int64_t model, int64_t point,
                           sr_error *error) {
    sr_train_options options = state->job->options;
    sr_grid_apply(&options, &state->plan.grid, point);
    sr_phrase settings = sr_grid_spell(&state->plan.grid, point);
    *ndcg = NAN;
    SR_TRY(begin_run(state, model, sr_phrase_of("trying %s", settings.text).text, error));
    sr_run run;
    sr_status status = sr_run_open(&run, &state->venue, state->plan.kinds[model], &options, error);
    if (status == SR_OK)
        status = sr_run_try(ndcg, &run, error);
    *ndcg = status == SR_OK ? *ndcg : NAN;
    const char *key = run.folder.text[0] ? strrchr(run.folder.text, '/') : settings.text;
    if (!json_object_get(trials, key))
        json_object_set_new(
            trials, key,
            json_pack("{ss so}", "settings", settings.text, "valid_ndcg@10", sr_field_real(*ndcg)));
    return end_run(state, &run, status, error);
}

static json_t *tuning_record(const char *chosen, json_t *trials) {
    json_t *list = json_array(), *trial;
    const char *key;
    json_object_foreach(trials, key, trial) {
        json_array_append(list, trial);
    }
    return json_pack("{ss so}", "chosen", chosen, "trials", list);
}

/* Tries every point of the grid with the first seed, and keeps the best on validation. */
static sr_status tune(choice *chosen, bench *state, int64_t model, sr_error *error) {
    const sr_grid *grid = &state->plan.grid;
    json_t *trials = json_object();
    int64_t best = 0;
    double best_ndcg = -1;
    sr_status status = SR_OK;
    for (int64_t point = 0; grid->points > 1 && point < grid->points && status == SR_OK; point++) {
        double ndcg;
        status = run_trial(&ndcg, trials, state, model, point, error);
        if (ndcg > best_ndcg) {
            best = point;
            best_ndcg = ndcg;
        }
    }
    *chosen = (choice){state->job->options, .failed = grid->points > 1 && best_ndcg < 0};
    sr_grid_apply(&chosen->options, grid, best);
    if (status == SR_OK && !chosen->failed && json_object_size(trials) > 1) {
        chosen->tuning = tuning_record(sr_grid_spell(grid, best).text, trials);
        sr_report_note(state->job->reporter, "chose %s for %s, with validation NDCG@10 %.4f",
                       sr_grid_spell(grid, best).text, state->plan.kinds[model]->name, best_ndcg);
    }
    json_decref(trials);
    return status;
}

/* Every model gets its first seed before any gets a second, so a whole table comes soonest. */
static sr_status run_models(bench *state, sr_error *error) {
    choice choices[SR_MAX_MODELS] = {0};
    sr_status status = SR_OK;
    for (int64_t index = 0; index < state->job->settings.seeds; index++)
        for (int64_t model = 0; model < state->plan.model_count && status == SR_OK; model++) {
            if (index == 0)
                status = tune(&choices[model], state, model, error);
            bool due = index == 0 || state->plan.kinds[model]->encoder;
            if (status == SR_OK && due && !choices[model].failed)
                status = run_seed(state, model, &choices[model], index, error);
        }
    for (int64_t model = 0; model < state->plan.model_count; model++)
        json_decref(choices[model].tuning);
    return status;
}

static sr_status import_outside(bench *state, sr_error *error) {
    for (int64_t i = 0; i < state->plan.outside_names.names.count; i++) {
        const char *name = sr_ids_at(&state->plan.outside_names, i);
        state->agenda.label = sr_phrase_of("%s", name);
        sr_report_note(state->job->reporter, "scoring the lists of %s", name);
        sr_status status = sr_run_import(&state->venue, name, &state->plan.outside_files[i], error);
        SR_TRY(absorb(state, status, name, error));
    }
    return SR_OK;
}

/* A database that the user made goes by the name that they gave the file. */
static sr_phrase dataset_name(const bench *state, const sr_dataset *dataset, int64_t source) {
    const char *path = state->job->sources[source], *slash = strrchr(path, '/');
    sr_phrase name = sr_phrase_of("%s", slash ? slash + 1 : path);
    char *dot = strrchr(name.text, '.');
    if (dot && dot > name.text)
        *dot = '\0';
    if (strcmp(path, sr_strings_at(&state->databases, source)))
        name = sr_phrase_of("%s", dataset->facts.name);
    return sr_phrase_is_utf8(name.text) ? name : sr_folder_slug(name.text);
}

/* Under a penalty of the user's, a sweep would only repeat that of the table without one. */
static int64_t swept_seed(const sr_bench_job *job) {
    bool wanted = job->settings.penalty_sweep && job->evaluation.popularity_penalty == 0;
    return wanted ? job->options.training.seed : -1;
}

/* The fingerprint finds a dataset's folder again, even once its file has another name. */
static sr_status enter_venue(bench *state, const sr_dataset *dataset, int64_t source,
                             sr_error *error) {
    sr_venue *venue = &state->venue;
    *venue = (sr_venue){dataset,
                        &state->job->evaluation,
                        dataset_name(state, dataset, source),
                        .reporter = &state->run_reporter,
                        .swept_seed = swept_seed(state->job),
                        .flags = state->job->flags};
    sr_phrase runs = sr_phrase_of("%s/runs", state->job->settings.output);
    sr_fingerprint fingerprint = sr_dataset_fingerprint(dataset);
    sr_strings found = {0};
    sr_status status =
        sr_folder_list(&found, runs.text, sr_phrase_of("*-%s", fingerprint.text).text, error);
    venue->folder = found.count
                        ? sr_phrase_of("%s", sr_strings_at(&found, 0))
                        : sr_phrase_of("%s/%s-%s", runs.text, sr_folder_slug(venue->name.text).text,
                                       fingerprint.text);
    sr_strings_free(&found);
    return status;
}

static sr_status run_dataset(bench *state, int64_t source, sr_error *error) {
    const char *path = sr_strings_at(&state->databases, source);
    sr_dataset *dataset = NULL;
    sr_status status =
        sr_dataset_load(&dataset, path, &state->job->protocol, state->job->reporter, error);
    if (status == SR_OK)
        status = enter_venue(state, dataset, source, error);
    if (status == SR_OK)
        status = import_outside(state, error);
    if (status == SR_OK)
        status = run_models(state, error);
    sr_dataset_free(dataset);
    return state->job->source_count > 1 ? absorb(state, status, state->job->sources[source], error)
                                        : status;
}

static void plan_runs(bench *state) {
    int64_t datasets = state->job->source_count, points = state->plan.grid.points;
    int64_t trials = points > 1 ? points : 0;
    for (int64_t model = 0; model < state->plan.model_count; model++) {
        bool trained = state->plan.kinds[model]->encoder != NULL;
        int64_t seeds = trained ? state->job->settings.seeds : 1;
        sr_agenda_plan(&state->agenda, model, datasets * (trials + seeds), trained);
    }
}

static sr_status add_database(bench *state, const char *source, sr_error *error) {
    char *path;
    sr_phrase folder = sr_phrase_of("%s/data", state->job->settings.output);
    SR_TRY(sr_resolve_dataset(&path, source, folder.text, state->job->reporter, error));
    sr_status status = sr_strings_add(&state->databases, path, strlen(path), error);
    free(path);
    return status;
}

static sr_status run_all(bench *state, sr_error *error) {
    const sr_bench_job *job = state->job;
    SR_TRY(sr_plan_make(&state->plan, job, error));
    for (int64_t i = 0; i < job->source_count; i++)
        SR_TRY(add_database(state, job->sources[i], error));
    SR_TRY(sr_directory_create(job->settings.output, error));
    SR_TRY(sr_output_probe(sr_phrase_of("%s/results.json", job->settings.output).text, error));
    plan_runs(state);
    for (int64_t i = 0; i < job->source_count; i++)
        SR_TRY(run_dataset(state, i, error));
    return SR_OK;
}

sr_status sr_bench(int64_t *failures, const sr_bench_job *job, sr_error *error) {
    bench state = {job, .agenda = {job->reporter}};
    state.run_reporter = sr_agenda_reporter(&state.agenda);
    sr_status status = run_all(&state, error);
    sr_plan_free(&state.plan);
    sr_strings_free(&state.databases);
    *failures = state.failures;
    return status;
}
