#include "models/network.h"

#include <assert.h>
#include <stdlib.h>

#include "models/bft.h"

struct sr_network {
    sr_net net;
    sr_batch_size capacity;
    char *staging, *batch_memory; /* A batch's arrays end to end, on the host and on the device. */
    float *log_counts;            /* On the device; only for BFT's frequency prior. */
};

/* A masked model has one more input row, for MASK. */
static int64_t table_rows(const sr_model *model) {
    return sr_model_item_count(model) + model->kind->masked;
}

/* scale * x / |x| */
static sr_tensor unit_length(sr_net *net, sr_tensor x, double scale) {
    float width = (float)x.cols;
    sr_op op = {.in = {x}, .epsilon = 1e-12f / width, .scale = (float)scale / sqrtf(width)};
    return sr_normalise(NULL, net, op);
}

static sr_network_outputs write_network(sr_net *net, float *log_counts) {
    const sr_model *model = net->model;
    const sr_model_settings *settings = net->settings;
    sr_tape_rewind(&net->tape);
    net->request_count = 0;

    int64_t rows = table_rows(model);
    sr_tensor items = sr_net_matrix(net, "item_embedding", NULL, rows, settings->dim, SR_SMALL);
    sr_tensor positions =
        sr_net_matrix(net, "position_embedding", NULL, settings->max_len, settings->dim, SR_SMALL);
    sr_tensor x = sr_gather(net, SR_NONE, items, SR_BY_ITEM);
    if (model->kind->backbone)
        sr_bft_start(net, x, rows, (sr_tensor){log_counts, .rows = rows, .cols = 1, .stride = 1});
    x = sr_gather(net, x, positions, SR_BY_POSITION);
    x = sr_add_dropout(net, SR_NONE, sr_layer_norm(net, "input_norm", x).y);

    sr_tensor y = model->kind->encoder(net, x);
    if (y.extent == SR_TOKENS)
        y = sr_gather(net, SR_NONE, y, SR_BY_PICK);
    y = sr_layer_norm(net, "output_norm", y).y;
    sr_tensor table = sr_rows(items, 0, sr_model_item_count(model));
    if (settings->similarity == SR_SIMILARITY_COSINE) {
        y = unit_length(net, y, 1 / settings->temperature);
        table = unit_length(net, table, 1);
    }
    if (net->tape.training) {
        sr_tensor loss = {net->gradients + model->weights.count, .rows = 1, .cols = 1, .stride = 1};
        sr_tape_add(&net->tape,
                    (sr_op){SR_OP_CATALOGUE_LOSS, {y, table}, {loss}, .rivals = table.rows});
    }
    return (sr_network_outputs){y, table, &net->tracking};
}

/* The first pass, which finds the weights by name and measures the tape. */
static sr_status measure(sr_net *net, const sr_network_plan *plan, sr_error *error) {
    net->model = plan->model;
    net->settings = &plan->model->settings;
    net->dropout = (float)net->settings->dropout;
    net->block = SR_NO_BLOCK;
    net->values = plan->weights;
    net->gradients = plan->gradients;
    net->tape.device = plan->device;
    net->tape.training = plan->gradients != NULL;
    net->tape.batch.size = plan->capacity;
    write_network(net, NULL);
    if (net->status != SR_OK)
        *error = net->error;
    return net->status;
}

static void free_net(sr_net *net) {
    sr_tape_free(&net->tape);
    free(net->requests);
}

sr_status sr_network_declare(sr_model *model, sr_error *error) {
    sr_device nowhere = {0};
    sr_net net = {.declaring = &model->weights};
    sr_status status = measure(&net, &(sr_network_plan){model, &nowhere}, error);
    free_net(&net);
    sr_weights_lay_out(&model->weights);
    return status;
}

static sr_status upload_log_counts(sr_network *network, sr_error *error) {
    const sr_model *model = network->net.model;
    const sr_device *device = network->net.tape.device;
    int64_t bytes = table_rows(model) * (int64_t)sizeof(float);
    float *values = sr_allocate(bytes, 1);
    network->log_counts = device->backend.allocate(device->state, bytes);
    bool allocated = values && network->log_counts;
    if (allocated) {
        for (int64_t i = 0; i < sr_model_item_count(model); i++)
            values[i] = (float)log1p((double)model->item_counts[i]);
        device->backend.upload(device->state, network->log_counts, values, bytes);
    }
    free(values);
    return allocated ? SR_OK : SR_NO_MEMORY(error);
}

static sr_status prepare(sr_network *network, const sr_network_plan *plan, sr_error *error) {
    network->capacity = plan->capacity;
    SR_TRY(measure(&network->net, plan, error));
    SR_TRY(sr_tape_allocate(&network->net.tape, error));
    sr_arena arena = {0};
    sr_batch_place(&(sr_batch){0}, &arena, plan->capacity);
    network->staging = sr_allocate(arena.used, 1);
    network->batch_memory = plan->device->backend.allocate(plan->device->state, arena.used);
    if (!network->staging || !network->batch_memory)
        return SR_FAIL(error, "out of memory on %s; lower --batch", plan->device->name);
    if (plan->model->kind->backbone && plan->model->settings.bft.prior == SR_PRIOR_FREQUENCY)
        SR_TRY(upload_log_counts(network, error));
    return SR_OK;
}

sr_status sr_network_create(sr_network **network, const sr_network_plan *plan, sr_error *error) {
    *network = sr_allocate(1, sizeof **network);
    sr_status status = *network ? prepare(*network, plan, error) : SR_NO_MEMORY(error);
    if (status != SR_OK) {
        sr_network_free(*network);
        *network = NULL;
    }
    return status;
}

void sr_network_free(sr_network *network) {
    if (!network)
        return;
    const sr_device *device = network->net.tape.device;
    device->backend.release(device->state, network->batch_memory);
    device->backend.release(device->state, network->log_counts);
    free_net(&network->net);
    free(network->staging);
    free(network);
}

void sr_network_load(sr_network *network, const sr_batch *batch) {
    sr_batch_size size = batch->size, capacity = network->capacity;
    assert(size.tokens <= capacity.tokens && size.sequences <= capacity.sequences &&
           size.picks <= capacity.picks && size.window == capacity.window);
    sr_tape *tape = &network->net.tape;
    sr_arena host = {.base = network->staging}, device = {.base = network->batch_memory};
    sr_batch staged;
    sr_batch_place(&staged, &host, size);
    sr_batch_copy(&staged, batch);
    sr_batch_place(&tape->batch, &device, size);
    tape->device->backend.upload(tape->device->state, device.base, host.base, host.used);
}

sr_network_outputs sr_network_run(sr_network *network) {
    sr_network_outputs outputs = write_network(&network->net, network->log_counts);
    sr_tape_run(&network->net.tape);
    return outputs;
}
