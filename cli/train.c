#include "cli/command.h"
#include "core/table.h"
#include "train/task.h"

static sr_status print_contest(const json_t *contest, sr_error *error) {
    sr_table table = {.alignment = "lrr"};
    sr_table_add(&table, "validation, %lld users",
                 json_integer_value(json_object_get(contest, "users")));
    sr_table_add(&table, "hr@10");
    sr_table_add(&table, "ndcg@10");
    size_t index;
    const json_t *row;
    json_array_foreach(json_object_get(contest, "scores"), index, row) {
        sr_table_add(&table, "%s", json_string_value(json_object_get(row, "model")));
        sr_table_add(&table, "%.4f", json_number_value(json_object_get(row, "hr@10")));
        sr_table_add(&table, "%.4f", json_number_value(json_object_get(row, "ndcg@10")));
    }
    printf("to repeat it, add to the end of the same command: %s\n\n",
           json_string_value(json_object_get(contest, "flags")));
    SR_TRY(sr_table_print(stdout, &table, error));
    printf("\n%s\n", json_string_value(json_object_get(contest, "verdict")));
    return SR_OK;
}

static void print_summary(const json_t *summary, const char *path) {
    sr_console_clear();
    bool reranked = json_is_true(json_object_get(json_object_get(summary, "reranker"), "used"));
    printf("wrote %s%s to ", json_string_value(json_object_get(summary, "model")),
           reranked ? SR_RERANK_SUFFIX : "");
    sr_text_print(stdout, path);
    size_t epochs = json_array_size(json_object_get(summary, "epochs"));
    if (epochs)
        printf(
            ": epoch %lld of %zu, after %s of training",
            json_integer_value(json_object_get(summary, "best_epoch")), epochs,
            sr_duration_spell(json_number_value(json_object_get(summary, "train_seconds"))).text);
    const json_t *score = json_object_get(summary, "valid_ndcg@10");
    if (json_is_number(score))
        printf(", validation NDCG@10 %.4f%s", json_number_value(score),
               reranked ? " on held-out users" : "");
    putchar('\n');
}

static sr_status run(sr_call *call, sr_error *error) {
    sr_error kinds = {"auto, which tries several and keeps the best; or one of"};
    for (const sr_model_kind *kind = sr_model_kinds; kind->name; kind++)
        sr_error_set(&kinds, "%s %s%s", kinds.message, kind->name, kind[1].name ? "," : "");
    const sr_setting table[] = {
        {"model", SR_TEXT, offsetof(sr_train_task, model), "sasrec", kinds.message,
         .choices = "NAME"},
        {"output", SR_TEXT, offsetof(sr_train_task, output), NULL, "the model file to write",
         .choices = "FILE", .letter = 'o', .path = &sr_trained_model},
        {0},
    };
    sr_train_task task = {.reporter = call->reporter, .cluster = call->cluster};
    SR_TRY(sr_call_parse(call, (sr_settings[]){{table, &task}, SR_TRAIN_TASK_GROUPS(&task), {0}},
                         error));
    if (!task.output)
        return SR_MISUSE(error, "name the model file to write with -o MODEL.safetensors");
    task.database = call->operands[0];
    task.given = call->given;
    if (task.from && !sr_settings_given(task.given, "model"))
        task.model = NULL;
    else if (!sr_settings_given(task.given, "model"))
        sr_report_note(
            call->reporter,
            "training sasrec; --model auto would choose the model and its settings for this log");
    sr_call_place(call, &task.options.device);
    sr_console_catch_signals();
    json_auto_t *summary = NULL;
    SR_TRY(sr_train_task_run(&summary, &task, error));
    if (call->json)
        return sr_call_print_json(json_incref(summary), error);
    print_summary(summary, task.output);
    const json_t *contest = json_object_get(summary, "auto");
    return contest ? print_contest(contest, error) : SR_OK;
}

const sr_command sr_train_command = {"train",
                                     "DATA.db --model NAME -o MODEL.safetensors [SETTINGS]",
                                     "train a model on a database",
                                     1,
                                     1,
                                     run,
                                     {&sr_input_database},
                                     .shared = true};
