#include "study/agenda.h"

#include <math.h>

void sr_agenda_plan(sr_agenda *agenda, int64_t model, int64_t runs, bool slow) {
    agenda->total += runs;
    agenda->waiting[model] += slow ? runs : 0;
}

void sr_agenda_begin(sr_agenda *agenda, int64_t model, const char *label) {
    bool slow = agenda->waiting[model] > 0;
    agenda->waiting[model] -= slow;
    agenda->model = slow ? model : -1;
    agenda->begun++;
    agenda->start = sr_clock_seconds();
    agenda->label = sr_phrase_of("%s", label);
}

void sr_agenda_learn(sr_agenda *agenda, double seconds) {
    if (agenda->model >= 0 && seconds > 0)
        agenda->seconds[agenda->model] = seconds;
    agenda->model = -1;
}

/* A model that has not run yet is taken to last as long as the others do on average. */
static double expected_seconds(const sr_agenda *agenda, int64_t model) {
    if (agenda->seconds[model] > 0)
        return agenda->seconds[model];
    double sum = 0, known = 0;
    for (int other = 0; other < SR_MAX_MODELS; other++) {
        sum += agenda->seconds[other];
        known += agenda->seconds[other] > 0;
    }
    return known > 0 ? sum / known : 0;
}

sr_phrase sr_agenda_spell(const sr_agenda *agenda) {
    double left = 0, elapsed = sr_clock_seconds() - agenda->start;
    if (agenda->model >= 0)
        left = fmax(expected_seconds(agenda, agenda->model) - elapsed, 0);
    for (int model = 0; model < SR_MAX_MODELS; model++)
        left += (double)agenda->waiting[model] * expected_seconds(agenda, model) /
                fmax(agenda->workers, 1);
    sr_phrase line = sr_phrase_of("run %d/%d", (int)agenda->begun, (int)agenda->total);
    if (left >= 0.5)
        sr_phrase_add(&line, ", ", "about %s left", sr_duration_spell(left).text);
    return line;
}

static void pass_message(void *context, sr_message_kind kind, const char *text) {
    const sr_agenda *agenda = context;
    if (kind == SR_NOTE)
        sr_report_note(agenda->outer, "  %s", text);
    else
        sr_report_warning(agenda->outer, "%s: %s", agenda->label.text, text);
}

static void pass_progress(void *context, double fraction, const char *text) {
    const sr_agenda *agenda = context;
    double done = fmax((double)agenda->begun - 1 + fraction, 0);
    sr_report_progress(agenda->outer, done / fmax((double)agenda->total, 1), "%s; %s",
                       sr_agenda_spell(agenda).text, text);
}

static bool pass_stop(void *context) {
    return sr_report_should_stop(((const sr_agenda *)context)->outer);
}

sr_reporter sr_agenda_reporter(sr_agenda *agenda) {
    return (sr_reporter){pass_message, pass_progress, pass_stop, agenda};
}
