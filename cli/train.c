#include "train/train.h"

#include "cli/command.h"
#include "core/file.h"
#include "core/table.h"

typedef struct train_flags {
    const char *model, *output, *from;
    bool resume;
} train_flags;

static const sr_setting flags_table[] = {
    {"model", SR_TEXT, offsetof(train_flags, model), "sasrec",
     "sasrec, bert4rec or hstu, each also with -bft; ssm, mhc-ssm, mhc-ssm-adapters; xlstm; or the "
     "baselines popular and markov",
     .choices = "NAME"},
    {"output", SR_TEXT, offsetof(train_flags, output), NULL, "the model file to write",
     .choices = "FILE", .letter = 'o'},
    {"from", SR_TEXT, offsetof(train_flags, from), NULL,
     "start from this earlier model's weights, with its kind and shape", .choices = "MODEL"},
    {"resume", SR_SWITCH, offsetof(train_flags, resume), "false",
     "go on from the checkpoint that a stopped run left"},
    {0},
};

static void print_summary(const json_t *summary, const sr_train_job *job) {
    sr_console_clear();
    printf("wrote %s to ", json_string_value(json_object_get(summary, "model")));
    sr_text_print(stdout, job->path);
    size_t epochs = json_array_size(json_object_get(summary, "epochs"));
    if (epochs)
        printf(
            ": epoch %lld of %zu, after %s of training",
            json_integer_value(json_object_get(summary, "best_epoch")), epochs,
            sr_duration_spell(json_number_value(json_object_get(summary, "train_seconds"))).text);
    const json_t *score = json_object_get(summary, "valid_ndcg@10");
    if (json_is_number(score))
        printf(", validation NDCG@10 %.4f", json_number_value(score));
    putchar('\n');
}

static sr_status run(sr_call *call, sr_error *error) {
    train_flags flags;
    sr_protocol protocol;
    sr_train_options options;
    SR_TRY(sr_call_parse(
        call,
        (sr_settings[]){
            {flags_table, &flags}, {sr_protocol_table, &protocol}, SR_TRAIN_GROUPS(&options), {0}},
        error));
    if (!flags.output)
        return SR_MISUSE(error, "name the model file to write with -o MODEL.safetensors");
    sr_train_job job = {.options = &options,
                        .path = flags.output,
                        .resume = flags.resume ? SR_RESUME : SR_START_AFRESH,
                        .reporter = call->reporter,
                        .from = flags.from,
                        .given = call->given,
                        .cluster = call->cluster};
    sr_call_place(call, &options.device);
    if (!flags.from || sr_call_has(call, "model"))
        SR_TRY(sr_model_kind_find(&job.kind, flags.model, error));
    SR_TRY(sr_output_protect(flags.output, call->operands[0], error));
    SR_TRY(sr_output_protect(flags.output, call->config, error));

    sr_dataset *dataset;
    SR_TRY(sr_dataset_load(&dataset, call->operands[0], &protocol, call->reporter, error));
    job.dataset = dataset;
    sr_console_catch_signals();
    json_t *summary;
    sr_status status = sr_train(&summary, &job, error);
    sr_dataset_free(dataset);
    SR_TRY(status);
    if (call->json)
        return sr_call_print_json(summary, error);
    print_summary(summary, &job);
    json_decref(summary);
    return SR_OK;
}

const sr_command sr_train_command = {"train",
                                     "DATA.db --model NAME -o MODEL.safetensors [SETTINGS]",
                                     "train a model on a database",
                                     1,
                                     1,
                                     run,
                                     .shared = true};
