#include "train/warm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool may_change(const char *name) {
    return strstr(name, "dropout") || !strcmp(name, "item_features");
}

static bool is_given(const sr_settings *groups, const char *name, const json_t *given) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)given, key, value) {
        if (sr_settings_find(NULL, groups, key) == sr_settings_find(NULL, groups, name))
            return true;
    }
    return false;
}

/* Removes the settings that are given from `inherited`. */
static sr_status leave_given(json_t *inherited, const json_t *asked, const sr_settings *groups,
                             const json_t *given, sr_error *error) {
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)asked, name, value) {
        if (json_is_null(value) || !is_given(groups, name, given))
            continue;
        if (!may_change(name) && !json_equal(value, json_object_get(inherited, name))) {
            char had[64] = "";
            json_dumpb(json_object_get(inherited, name), had, sizeof had - 1,
                       JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
            return SR_MISUSE(error,
                             "--from: the earlier model has --%s %s, which cannot change; leave "
                             "that setting out",
                             sr_settings_find(NULL, groups, name)->name, had);
        }
        json_object_del(inherited, name);
    }
    return SR_OK;
}

sr_status sr_warm_options(sr_train_options *options, const sr_model_kind **kind,
                          const sr_model *earlier, const json_t *given, sr_error *error) {
    if (!earlier->kind->encoder)
        return SR_MISUSE(error, "--from: %s has no weights to go on from; train it afresh",
                         earlier->kind->name);
    if (*kind && *kind != earlier->kind)
        return SR_MISUSE(error, "--from: the earlier model is %s, not %s; leave --model out",
                         earlier->kind->name, (*kind)->name);
    *kind = earlier->kind;
    const sr_settings groups[] = {{sr_model_settings_table, &options->model}, {0}};
    json_t *asked = sr_settings_to_json(sr_model_settings_table, &options->model);
    json_t *inherited = sr_settings_to_json(sr_model_settings_table, &earlier->settings);
    sr_status status = asked && inherited ? leave_given(inherited, asked, groups, given, error)
                                          : SR_NO_MEMORY(error);
    if (status == SR_OK)
        status = sr_settings_from_json(groups, inherited, error);
    options->model.blocks =
        earlier->settings.blocks; /* The one text, which must outlive the JSON. */
    json_decref(asked);
    json_decref(inherited);
    return status;
}

sr_status sr_warm_record(json_t *record, const sr_model *earlier, const sr_dataset *dataset,
                         const sr_reporter *reporter, sr_error *error) {
    sr_protocol protocol;
    SR_TRY(sr_protocol_from_record(&protocol, earlier->record, error));
    bool saw_all = protocol.split == SR_SPLIT_NONE || sr_model_inherits_targets(earlier);
    bool validates =
        json_integer_value(json_object_get(json_object_get(record, "training"), "eval_every")) > 0;
    if (saw_all && validates)
        sr_report_warning(reporter,
                          "the earlier model had no events held out, so validation flatters it and "
                          "may stop early; --split none with --epochs N trains for a set time");
    else if (!saw_all && dataset->protocol.split != SR_SPLIT_NONE &&
             !json_equal(json_object_get(record, "protocol"),
                         json_object_get(earlier->record, "protocol")))
        sr_report_warning(reporter,
                          "the earlier model had another protocol, so it may have trained on "
                          "events that are targets now");
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, earlier->checksum);
    json_t *origin = json_pack("{ss sb}", "checksum", checksum, "saw_all_events", saw_all);
    return json_object_set_new(record, "from", origin) == 0 ? SR_OK : SR_NO_MEMORY(error);
}
