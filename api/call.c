#include "api/call.h"

#include <stdlib.h>

#include "core/csv.h"

static void pass_message(void *context, sr_message_kind kind, const char *text) {
    const seqrec_options *options = context;
    if (options->on_message)
        options->on_message(options->message_context, kind == SR_WARNING, text);
}

static void pass_progress(void *context, double fraction, const char *text) {
    const seqrec_options *options = context;
    if (options->on_progress)
        options->on_progress(options->progress_context, fraction, text);
}

static bool is_stopped(void *context) {
    const seqrec_options *options = context;
    return options->stopped;
}

sr_status sr_api_take_options(sr_api_call *call, const seqrec_options *options) {
    *call = (sr_api_call){.values = options ? json_deep_copy(options->values) : json_object()};
    if (options)
        call->reporter = (sr_reporter){pass_message, pass_progress, is_stopped, (void *)options};
    /* The host program's locale may write a decimal point as a comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain)
        call->caller_locale = uselocale(plain);
    if (!plain || !call->values)
        return SR_NO_MEMORY(&call->error);
    if (options && options->status != SR_OK)
        call->error = options->error;
    return options ? options->status : SR_OK;
}

/* Spells a number, or a list as one CSV record, as a flag that takes text would have it. */
static json_t *spell(const json_t *value) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    bool is_list = json_is_array(value);
    for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
        const json_t *field = is_list ? json_array_get(value, i) : value;
        fputs(i ? "," : "", out);
        if (json_is_string(field))
            sr_csv_write(out, json_string_value(field));
        else
            json_dumpf(field, out, JSON_ENCODE_ANY);
    }
    json_t *spelled = fclose(out) == 0 ? json_string(text) : NULL;
    free(text);
    return spelled;
}

sr_status sr_api_settings(sr_api_call *call, const sr_settings *groups) {
    for (const sr_settings *group = groups; group->table; group++)
        sr_settings_reset(group->table, group->values);
    for (void *at = json_object_iter(call->values); at;
         at = json_object_iter_next(call->values, at)) {
        const sr_setting *setting = sr_settings_find(NULL, groups, json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);
        if (setting && setting->type == SR_TEXT &&
            (json_is_array(value) || json_is_number(value)) &&
            json_object_iter_set_new(call->values, at, spell(value)) != 0)
            return SR_NO_MEMORY(&call->error);
    }
    return sr_settings_from_json(groups, call->values, &call->error);
}

seqrec_result *sr_api_end(sr_api_call *call, sr_status status) {
    if (call->caller_locale)
        freelocale(uselocale(call->caller_locale));
    json_decref(call->values);
    if (status == SR_OK && !call->output)
        status = SR_NO_MEMORY(&call->error);
    if (status != SR_OK) {
        json_decref(call->output);
        call->output = NULL;
    }
    return sr_api_result(status, call->output, &call->error);
}
