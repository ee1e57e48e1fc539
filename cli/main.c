#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "core/table.h"

static const sr_command *const commands[] = {
    &sr_ingest_command, &sr_fetch_command,     &sr_sample_command, &sr_info_command,
    &sr_export_command, &sr_train_command,     &sr_eval_command,   &sr_bench_command,
    &sr_report_command, &sr_recommend_command, &sr_serve_command,
};

static void print_overview(FILE *out) {
    fputs("seqrec: sequential recommendation, with cold-start evaluation\n\n"
          "Usage: seqrec COMMAND [ARGUMENTS]\n\n",
          out);
    for (int64_t i = 0; i < SR_COUNT(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`seqrec COMMAND --help` lists a command's settings.\n", out);
}

static sr_status dispatch(sr_call *call, const char *name, sr_error *error) {
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
        print_overview(stdout);
        return SR_OK;
    }
    if (!strcmp(name, "--version")) {
        puts("seqrec " SEQREC_VERSION);
        return SR_OK;
    }
    sr_suggestion suggestion = {.word = name};
    for (int64_t i = 0; i < SR_COUNT(commands); i++) {
        if (!strcmp(name, commands[i]->name)) {
            call->command = commands[i];
            sr_status status = commands[i]->run(call, error);
            return status == SR_STOPPED && call->help ? SR_OK : status;
        }
        sr_suggestion_offer(&suggestion, commands[i]->name);
    }
    if (suggestion.nearest)
        return SR_MISUSE(error, "unknown command '%.100s'; did you mean %s?", name,
                         suggestion.nearest);
    return SR_MISUSE(error, "unknown command '%.100s'; `seqrec --help` lists them", name);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return 2;
    }
    signal(SIGXFSZ, SIG_IGN); /* A file size limit then fails the write, as a full disk does. */
    sr_call call = {.argument_count = argc - 2, .arguments = argv + 2};
    sr_reporter reporter = sr_console_reporter(&call.quiet);
    call.reporter = &reporter;
    sr_error error;
    sr_status status = dispatch(&call, argv[1], &error);
    sr_console_clear();
    if (status == SR_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = SR_FAIL(&error, "cannot write to standard output: %s", strerror(errno));
    if (status != SR_OK) {
        fputs("seqrec: ", stderr);
        sr_text_print(stderr, error.message);
        fputc('\n', stderr);
    }
    free(call.operands);
    json_decref(call.given);
    json_decref(call.config_values);
    return status == SR_OK ? 0 : status == SR_USAGE ? 2 : 1;
}
