#include "cli/report.h"

#include "report/outputs.h"

sr_status sr_call_print_results(const sr_call *call, const sr_results *results,
                                const char *directory, sr_error *error) {
    sr_console_clear();
    SR_TRY(call->json ? sr_call_print_json(sr_export_json(results), error)
                      : sr_terminal_print(stdout, results, error));
    SR_TRY(sr_call_flush(error));
    sr_report_note(
        call->reporter,
        "wrote %s/report.html, with results.json, results.csv, tables.md, tables.tex and charts/",
        directory);
    return SR_OK;
}

static sr_status run(sr_call *call, sr_error *error) {
    sr_publish_settings settings;
    SR_TRY(
        sr_call_parse(call, (sr_settings[]){{sr_publish_settings_table, &settings}, {0}}, error));
    sr_results results;
    sr_status status = sr_publish(&results, call->operands[0], &settings, call->reporter, error);
    if (status == SR_OK)
        status = sr_call_print_results(call, &results, call->operands[0], error);
    sr_results_free(&results);
    return status;
}

const sr_command sr_report_command = {
    "report",
    "DIR [--compare A,B] [--label ROW=NAME]",
    "write the report, tables and results of a benchmark's folder again",
    1,
    1,
    run,
    {&sr_report_folder}};
