#include <limits.h>

#include "bench/task.h"
#include "cli/report.h"

/* The arguments that are not datasets. A word that is not UTF-8 becomes "?". */
static json_t *given_flags(const sr_call *call) {
    json_t *flags = json_array();
    for (int at = 0, operand = 0; at < call->argument_count; at++) {
        const char *word = call->arguments[at];
        if (operand < call->operand_count && call->operands[operand] == word)
            operand++;
        else
            json_array_append_new(flags, json_string(sr_text_is_utf8(word) ? word : "?"));
    }
    return flags;
}

static sr_status run(sr_call *call, sr_error *error) {
    sr_reporter own = sr_console_reporter(&call->quiet);
    sr_bench_task task = {
        {.reporter = call->reporter, .cluster = call->cluster, .own_reporter = &own}};
    sr_bench_job *job = &task.job;
    SR_TRY(sr_call_parse(call, (sr_settings[]){SR_BENCH_TASK_GROUPS(&task), {0}}, error));
    job->sources = call->operands;
    job->source_count = call->operand_count;
    sr_call_place(call, &job->options.device);
    sr_console_catch_signals();
    job->flags = given_flags(call);
    sr_status status = sr_bench_task_run(&task, error);
    json_decref(job->flags);
    if (task.published &&
        sr_call_print_results(call, &task.results, job->settings.output, error) != SR_OK)
        status = SR_FAILED;
    sr_results_free(&task.results);
    return status;
}

const sr_command sr_bench_command = {
    "bench",
    "DATA... -o DIR [--models A,B] [--seeds N] [protocol] [settings]",
    "train and compare models over datasets and seeds, and write a report",
    1,
    INT_MAX,
    run,
    {&sr_input_database, &sr_input_database},
    .shared = true};
