#include "models/net.h"

#include <assert.h>
#include <stdio.h>

bool sr_net_next_block(sr_net *net) {
    if (++net->block == net->settings->layers)
        net->block = SR_NO_BLOCK;
    return net->block != SR_NO_BLOCK;
}

/* Finds or declares the weight, and notes it as the answer to this request. */
static sr_status look_up(sr_net *net, const char *name, const char *part, sr_weight *wanted) {
    char prefix[32] = "";
    if (net->block != SR_NO_BLOCK)
        snprintf(prefix, sizeof prefix, "blocks.%d.", (int)net->block);
    snprintf(wanted->name, sizeof wanted->name, "%s%s%s%s", prefix, name, part ? "." : "",
             part ? part : "");
    const sr_weights *weights = &net->model->weights;
    if (net->declaring && !sr_weights_find(weights, wanted->name))
        SR_TRY(sr_weights_declare(net->declaring, wanted, &net->error));
    const sr_weight *found = sr_weights_find(weights, wanted->name);
    assert(found && found->rows == wanted->rows && found->cols == wanted->cols);
    SR_TRY(sr_reserve(&net->requests, &net->request_capacity, net->request_count + 1,
                      sizeof *net->requests, &net->error));
    net->requests[net->request_count++] = found - weights->entries;
    return SR_OK;
}

static sr_tensor request(sr_net *net, const char *name, const char *part, sr_weight wanted) {
    sr_tensor tensor = {.rows = wanted.rows, .cols = wanted.cols, .stride = wanted.cols};
    if (!net->tape.memory) {
        if (net->status == SR_OK)
            net->status = look_up(net, name, part, &wanted);
        if (net->status == SR_OK)
            tensor.rows = net->layout->entries[net->requests[net->request_count - 1]].rows;
        return tensor;
    }
    const sr_weight *weight = &net->layout->entries[net->requests[net->request_count++]];
    tensor.rows = weight->rows;
    tensor.data = net->values + weight->offset;
    tensor.grad = net->gradients ? net->gradients + weight->offset : NULL;
    return tensor;
}

sr_tensor sr_net_matrix(sr_net *net, const char *name, const char *part, int64_t rows, int64_t cols,
                        sr_start start) {
    return request(net, name, part,
                   (sr_weight){.rows = rows, .cols = cols, .axis = SR_DENSE, .start = start});
}

sr_tensor sr_net_vector(sr_net *net, const char *name, const char *part, int64_t cols,
                        sr_start start) {
    return request(
        net, name, part,
        (sr_weight){.rows = 1, .cols = cols, .vector = true, .axis = SR_DENSE, .start = start});
}

sr_tensor sr_net_table(sr_net *net, const char *name, sr_axis axis, int64_t cols, sr_start start) {
    int64_t rows = sr_model_rows(net->model, axis);
    return request(net, name, NULL,
                   (sr_weight){.rows = rows, .cols = cols, .axis = axis, .start = start});
}

bool sr_net_require(sr_net *net, bool holds, const char *message) {
    if (!holds && net->status == SR_OK)
        net->status = SR_MISUSE(&net->error, "%s: %s", net->model->kind->name, message);
    return holds;
}

bool sr_net_require_heads(sr_net *net) {
    return sr_net_require(net, net->settings->dim % net->settings->heads == 0,
                          "--heads must divide --dim");
}
