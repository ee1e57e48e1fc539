#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/call.h"
#include "serve/request.h"

sr_option_key sr_api_key(const char *name) {
    sr_option_key key;
    snprintf(key.text, sizeof key.text, "%s", name ? name : "");
    for (char *dash = key.text; (dash = strchr(dash, '-')) != NULL;)
        *dash = '_';
    return key;
}

seqrec_options *seqrec_options_new(void) {
    seqrec_options *options = sr_allocate(1, sizeof *options);
    if (!options)
        return NULL;
    options->values = json_object();
    if (!options->values)
        options->status = SR_NO_MEMORY(&options->error);
    return options;
}

void seqrec_options_free(seqrec_options *options) {
    if (options)
        json_decref(options->values);
    free(options);
}

void seqrec_options_set(seqrec_options *options, const char *name, const char *value) {
    sr_option_key key = sr_api_key(name);
    json_object_del(options->values, key.text);
    if (options->status == SR_OK)
        options->status = sr_request_put(options->values, key.text, value, &options->error);
}

void seqrec_options_append(seqrec_options *options, const char *name, const char *value) {
    sr_option_key key = sr_api_key(name);
    if (options->status == SR_OK)
        options->status = sr_request_append(options->values, key.text, value, &options->error);
}

static sr_status take_members(json_t *values, json_t *object, sr_error *error) {
    if (!json_is_object(object))
        return SR_MISUSE(error, "options must be a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        sr_option_key key = sr_api_key(name);
        if (json_is_null(value))
            json_object_del(values, key.text);
        else if (json_object_set_nocheck(values, key.text, value) != 0)
            return SR_NO_MEMORY(error);
    }
    return SR_OK;
}

void seqrec_options_parse(seqrec_options *options, const char *json) {
    if (options->status != SR_OK)
        return;
    json_error_t problem;
    json_t *object = json_loads(json, JSON_REJECT_DUPLICATES, &problem);
    options->status = object
                          ? take_members(options->values, object, &options->error)
                          : SR_MISUSE(&options->error, "bad JSON in the options: %s", problem.text);
    json_decref(object);
}

void seqrec_options_on_message(seqrec_options *options, seqrec_message_callback *callback,
                               void *context) {
    options->on_message = callback;
    options->message_context = context;
}

void seqrec_options_on_progress(seqrec_options *options, seqrec_progress_callback *callback,
                                void *context) {
    options->on_progress = callback;
    options->progress_context = context;
}

void seqrec_options_stop(seqrec_options *options) {
    options->stopped = true;
}
