#include <string.h>

#include "cli/command.h"
#include "core/file.h"
#include "core/hash.h"
#include "eval/predictions.h"
#include "eval/summary.h"

typedef struct eval_run {
    const char *ranks, *predictions;
    sr_eval_settings settings;
    sr_protocol protocol;
    sr_device_settings device_settings;

    sr_model *model;
    sr_dataset *dataset;
    sr_device device;
    sr_evaluation evaluation;
} eval_run;

static const sr_setting eval_table[] = {
    {"ranks", SR_TEXT, offsetof(eval_run, ranks), NULL, "also write each target's rank as CSV",
     .choices = "FILE"},
    {"predictions", SR_TEXT, offsetof(eval_run, predictions), NULL,
     "in place of a model, score another tool's lists: CSV of user,rank,item,score",
     .choices = "FILE"},
    {0},
};

/* A protocol flag may repeat the model's value, but only --seen may change it. */
static sr_status check_protocol_flags(const sr_call *call, const sr_protocol *given,
                                      const sr_protocol *recorded, sr_error *error) {
    json_t *ours = sr_settings_to_json(sr_protocol_table, given);
    json_t *theirs = sr_settings_to_json(sr_protocol_table, recorded);
    sr_status status = ours && theirs ? SR_OK : SR_NO_MEMORY(error);
    const char *key;
    json_t *value;
    const sr_settings groups[] = {{sr_protocol_table}, {0}};
    json_object_foreach(theirs, key, value) {
        const char *flag = sr_settings_find(NULL, groups, key)->name;
        if (status == SR_OK && sr_call_has(call, flag) && strcmp(flag, "seen") &&
            !json_equal(value, json_object_get(ours, key)))
            status = SR_MISUSE(error,
                               "the model was trained with another --%s, and is evaluated under "
                               "its own protocol; leave the flag out, or train again with it",
                               flag);
    }
    json_decref(ours);
    json_decref(theirs);
    return status;
}

static sr_status compare_ranks(const eval_run *work, sr_cluster *cluster, sr_error *error) {
    if (!cluster)
        return SR_OK;
    const sr_weights *weights = &work->model->weights;
    uint64_t hash = sr_hash(0, weights->values, (size_t)weights->count * sizeof(float));
    return sr_cluster_compare(
        cluster,
        json_pack("{sO sI so so}", "record", work->model->record, "weights' hash", (json_int_t)hash,
                  "evaluation", sr_settings_to_json(sr_eval_settings_table, &work->settings),
                  "protocol", sr_settings_to_json(sr_protocol_table, &work->dataset->protocol)),
        error);
}

static sr_status evaluate_model(eval_run *work, const sr_call *call, sr_error *error) {
    sr_protocol protocol;
    SR_TRY(sr_model_load(&work->model, call->operands[1], error));
    SR_TRY(sr_evaluation_protocol(&protocol, work->model, error));
    SR_TRY(check_protocol_flags(call, &work->protocol, &protocol, error));
    if (sr_call_has(call, "seen"))
        protocol.seen = work->protocol.seen;
    SR_TRY(sr_dataset_load(&work->dataset, call->operands[0], &protocol, call->reporter, error));
    SR_TRY(compare_ranks(work, call->cluster, error));
    sr_call_place(call, &work->device_settings);
    SR_TRY(sr_device_open(&work->device, &work->device_settings, error));
    sr_device_warn(&work->device, call->reporter);
    const sr_rank_job job = {work->model,   work->dataset,  &work->settings,
                             &work->device, call->reporter, call->cluster};
    return sr_evaluate(&work->evaluation, &job, error);
}

static sr_status evaluate_lists(eval_run *work, const sr_call *call, sr_error *error) {
    SR_TRY(
        sr_dataset_load(&work->dataset, call->operands[0], &work->protocol, call->reporter, error));
    return sr_evaluate_predictions(&work->evaluation, work->predictions,
                                   basename(work->predictions), work->dataset, &work->settings,
                                   call->reporter, error);
}

static sr_status check_request(const eval_run *work, const sr_call *call, sr_error *error) {
    if ((call->operand_count == 2) == (work->predictions != NULL))
        return SR_MISUSE(error, "give either a model or --predictions; usage: seqrec eval %s",
                         call->command->usage);
    sr_eval_lists lists;
    SR_TRY(sr_eval_lists_parse(&lists, &work->settings, error));
    SR_TRY(sr_output_protect(work->ranks, work->predictions, error));
    SR_TRY(sr_output_protect(work->ranks, call->config, error));
    for (int i = 0; i < call->operand_count; i++)
        SR_TRY(sr_output_protect(work->ranks, call->operands[i], error));
    return work->ranks && sr_cluster_leads(call->cluster) ? sr_output_probe(work->ranks, error)
                                                          : SR_OK;
}

static sr_status evaluate(eval_run *work, sr_call *call, sr_error *error) {
    const sr_settings groups[] = {{eval_table, work},
                                  {sr_eval_settings_table, &work->settings},
                                  {sr_protocol_table, &work->protocol},
                                  {sr_device_settings_table, &work->device_settings},
                                  {0}};
    SR_TRY(sr_call_parse(call, groups, error));
    SR_TRY(check_request(work, call, error));
    if (!sr_cluster_leads(call->cluster))
        return work->predictions ? SR_OK : evaluate_model(work, call, error);
    SR_TRY((work->predictions ? evaluate_lists : evaluate_model)(work, call, error));
    if (work->ranks)
        SR_TRY(sr_cases_write(&work->evaluation.cases, work->dataset, work->ranks, error));
    sr_console_clear();
    if (call->json)
        return sr_call_print_json(json_incref(work->evaluation.result), error);
    return sr_evaluation_write(stdout, &work->evaluation, &work->settings, error);
}

static sr_status run(sr_call *call, sr_error *error) {
    eval_run work = {0};
    sr_status status = evaluate(&work, call, error);
    sr_evaluation_free(&work.evaluation);
    sr_device_close(&work.device);
    sr_dataset_free(work.dataset);
    sr_model_free(work.model);
    return status;
}

const sr_command sr_eval_command = {
    "eval",
    "DATA.db (MODEL | --predictions FILE) [--on test|valid] [--ranks FILE.csv]",
    "rank held-out targets: overall, on rare items and on short histories",
    1,
    2,
    run,
    .shared = true};
