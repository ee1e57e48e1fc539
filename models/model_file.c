/* A model as the tensors of its file. docs/training.md describes the format. */
#include <stdlib.h>
#include <string.h>

#include "models/model.h"
#include "models/tensor_file.h"

static const sr_file_format FORMAT = {"seqrec-model", "model file", SR_MODEL_FORMAT_VERSION};

static sr_stored stored_weight(const sr_weight *weight, const float *values) {
    return (sr_stored){weight->name, SR_F32, weight->vector ? 0 : weight->rows, weight->cols,
                       values ? values + weight->offset : NULL};
}

static void stored_transitions(sr_stored tensors[3], const sr_transitions *transitions,
                               int64_t items, int64_t count) {
    tensors[0] = (sr_stored){"transitions.offsets", SR_I64, 0, items + 1, transitions->offsets};
    tensors[1] = (sr_stored){"transitions.followers", SR_I32, 0, count, transitions->followers};
    tensors[2] = (sr_stored){"transitions.strengths", SR_F32, 0, count, transitions->strengths};
}

sr_status sr_model_save(const sr_model *model, const char *path, sr_error *error) {
    const sr_weights *weights = &model->weights;
    sr_stored *tensors = sr_allocate(weights->entry_count + 7, sizeof *tensors);
    if (!tensors)
        return SR_NO_MEMORY(error);
    /* Wider types come first, so that every tensor is aligned. */
    int64_t items = sr_model_item_count(model), count = 0;
    tensors[count++] = (sr_stored){"items.counts", SR_I64, 0, items, model->item_counts};
    if (model->kind->transitions) {
        stored_transitions(tensors + count, &model->transitions, items,
                           model->transitions.offsets[items]);
        count += 3;
    }
    for (int64_t i = 0; i < weights->entry_count; i++)
        tensors[count++] = stored_weight(&weights->entries[i], weights->values);
    const sr_strings *ids = &model->items.names, *titles = &model->titles;
    tensors[count++] = (sr_stored){"items.ids", SR_U8, 0, ids->size, ids->text};
    if (titles->count)
        tensors[count++] = (sr_stored){"items.titles", SR_U8, 0, titles->size, titles->text};
    const sr_strings *tags = &model->tags.names;
    if (tags->count)
        tensors[count++] = (sr_stored){"tags.names", SR_U8, 0, tags->size, tags->text};
    sr_status status = sr_tensor_file_write(path, &FORMAT, model->record, tensors, count, error);
    free(tensors);
    return status;
}

static sr_status read_strings(sr_strings *strings, const sr_tensor_file *file, const char *name,
                              sr_error *error) {
    sr_stored tensor;
    SR_TRY(sr_tensor_file_find(&tensor, file, name, SR_U8, error));
    const char *text = tensor.data, *end = text + sr_stored_bytes(&tensor);
    if (text == end || end[-1] != '\0')
        return SR_FAIL(error, "its tensor %s is not a list of strings", name);
    for (; text < end; text += strlen(text) + 1)
        SR_TRY(sr_strings_add(strings, text, strlen(text), error));
    return SR_OK;
}

typedef struct catalogue_copy {
    sr_strings ids, titles, tags;
    int64_t *counts;
} catalogue_copy;

static sr_status read_catalogue(catalogue_copy *copy, const sr_tensor_file *file, sr_error *error) {
    SR_TRY(read_strings(&copy->ids, file, "items.ids", error));
    int64_t items = copy->ids.count;
    if (json_object_get(file->header, "items.titles"))
        SR_TRY(read_strings(&copy->titles, file, "items.titles", error));
    if (copy->titles.count && copy->titles.count != items)
        return SR_FAIL(error, "its titles do not match its items");
    if (json_object_get(file->header, "tags.names"))
        SR_TRY(read_strings(&copy->tags, file, "tags.names", error));
    copy->counts = sr_allocate(items, sizeof *copy->counts);
    if (!copy->counts)
        return SR_NO_MEMORY(error);
    SR_TRY(sr_tensor_file_copy(copy->counts, file, (sr_stored){"items.counts", SR_I64, 0, items},
                               error));
    for (int64_t i = 0; i < items; i++)
        if (copy->counts[i] < 0)
            return SR_FAIL(error, "an item's count is negative");
    return SR_OK;
}

static sr_status read_weights(sr_weights *weights, const sr_tensor_file *file, sr_error *error) {
    /* The settings alone could ask for any amount of memory, so the tensors are checked first. */
    for (int64_t i = 0; i < weights->entry_count; i++)
        SR_TRY(sr_tensor_file_copy(NULL, file, stored_weight(&weights->entries[i], NULL), error));
    SR_TRY(sr_weights_allocate(weights, error));
    for (int64_t i = 0; i < weights->entry_count; i++) {
        const sr_weight *weight = &weights->entries[i];
        SR_TRY(sr_tensor_file_copy(weights->values + weight->offset, file,
                                   stored_weight(weight, NULL), error));
    }
    return SR_OK;
}

static sr_status read_transitions(sr_transitions *transitions, int64_t items,
                                  const sr_tensor_file *file, sr_error *error) {
    sr_stored tensors[3], followers;
    SR_TRY(sr_tensor_file_find(&followers, file, "transitions.followers", SR_I32, error));
    int64_t count = followers.cols;
    transitions->offsets = sr_allocate(items + 1, sizeof *transitions->offsets);
    transitions->followers = sr_allocate(count, sizeof *transitions->followers);
    transitions->strengths = sr_allocate(count, sizeof *transitions->strengths);
    if (!transitions->offsets || !transitions->followers || !transitions->strengths)
        return SR_NO_MEMORY(error);
    stored_transitions(tensors, transitions, items, count);
    for (int i = 0; i < 3; i++)
        SR_TRY(sr_tensor_file_copy((void *)tensors[i].data, file, tensors[i], error));
    bool sound = transitions->offsets[0] == 0 && transitions->offsets[items] == count;
    for (int64_t i = 0; i < items; i++)
        sound &= transitions->offsets[i] <= transitions->offsets[i + 1];
    for (int64_t i = 0; i < count; i++)
        sound &= transitions->followers[i] >= 0 && transitions->followers[i] < items;
    return sound ? SR_OK : SR_FAIL(error, "its transitions are out of range");
}

static sr_status read_model(sr_model **model, catalogue_copy *copy, const sr_tensor_file *file,
                            sr_error *error) {
    SR_TRY(read_catalogue(copy, file, error));
    SR_TRY(sr_model_create(model, file->record,
                           &(sr_catalogue){&copy->ids, &copy->titles, copy->counts, &copy->tags},
                           error));
    (*model)->checksum = file->checksum;
    (*model)->format_version = file->version;
    if ((*model)->kind->transitions)
        SR_TRY(read_transitions(&(*model)->transitions, copy->ids.count, file, error));
    return read_weights(&(*model)->weights, file, error);
}

sr_status sr_model_load(sr_model **model, const char *path, sr_error *error) {
    *model = NULL;
    sr_tensor_file file;
    catalogue_copy copy = {0};
    sr_status status = sr_tensor_file_read(&file, path, &FORMAT, error);
    if (status == SR_OK && read_model(model, &copy, &file, error) != SR_OK) {
        status = SR_FAIL(error, "cannot use the model file %s: %s", path, error->message);
        sr_model_free(*model);
        *model = NULL;
    }
    sr_strings_free(&copy.ids);
    sr_strings_free(&copy.titles);
    sr_strings_free(&copy.tags);
    free(copy.counts);
    sr_tensor_file_free(&file);
    return status;
}
