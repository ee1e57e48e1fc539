/* Safetensors files, sealed with a checksum.
 *
 * Our files carry "format", "format_version" and a JSON "record" as metadata, and end with the
 * 8-byte tensor "checksum": sr_hash chained over the header and then each tensor in its order. */
#ifndef SEQREC_MODELS_TENSOR_FILE_H
#define SEQREC_MODELS_TENSOR_FILE_H

#include <jansson.h>

#include "core/memory.h"

typedef enum sr_dtype { SR_I64, SR_F64, SR_I32, SR_F32, SR_U8 } sr_dtype;

typedef struct sr_stored {
    const char *name;
    sr_dtype dtype;
    int64_t rows, cols; /* With 0 rows it has one dimension. */
    const void *data;   /* When read from a file, it may be unaligned. */
} sr_stored;

int64_t sr_stored_bytes(const sr_stored *tensor);

typedef struct sr_file_format {
    const char *name; /* As the metadata has it. */
    const char *noun; /* As messages have it. */
    int version;
} sr_file_format;

/* Replaces `path` atomically. */
sr_status sr_tensor_file_write(const char *path, const sr_file_format *format, const json_t *record,
                               const sr_stored *tensors, int64_t count, sr_error *error);

typedef struct sr_tensor_file {
    json_t *header;
    json_t *record;
    uint64_t checksum;
    int version;
    char *header_text, *data;
    int64_t header_size, data_size;
} sr_tensor_file;

/* Reads a whole file, and checks its format, version and checksum. With a NULL `format` it reads
 * any safetensors file, and has no record. Free it even after a failure. */
sr_status sr_tensor_file_read(sr_tensor_file *file, const char *path, const sr_file_format *format,
                              sr_error *error);

/* Finds a tensor of one or two dimensions and that type. Its data belongs to the file. */
sr_status sr_tensor_file_find(sr_stored *tensor, const sr_tensor_file *file, const char *name,
                              sr_dtype dtype, sr_error *error);

/* Copies the tensor with the name, type and shape of `wanted` to `values`; with NULL `values`, only
 * checks that it is there. */
sr_status sr_tensor_file_copy(void *values, const sr_tensor_file *file, sr_stored wanted,
                              sr_error *error);

void sr_tensor_file_free(sr_tensor_file *file);

#endif
