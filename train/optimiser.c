#include "train/optimiser.h"

#include <stdlib.h>

#include "models/network.h"

enum {
    SHARD_TOKENS = 400, /* On the host, the most that a shard has on average. */
    MIN_PADDING = 128,
    LOSS_FLOATS = 16,
};
static const double BETA1 = 0.9, BETA2 = 0.999, EPSILON = 1e-8;

typedef struct lane {
    sr_network *network;
    sr_batch batch;
} lane;

typedef struct recording {
    int64_t tokens, picks;
    void *work;
} recording;

struct sr_optimiser {
    const sr_device *device;
    const sr_windows *windows;
    const sr_train_settings *settings;
    sr_batch_size capacity;
    void *memory;
    sr_update update;
    lane *lanes;
    recording *recordings;
    int64_t recording_count, recording_capacity;
};

/* Padded sizes are multiples of this: eight sizes to each doubling, so at most an eighth is waste.
 */
static int64_t padding_unit(int64_t size) {
    int64_t unit = MIN_PADDING;
    while (16 * unit <= size)
        unit *= 2;
    return unit;
}

static int64_t padded(int64_t size) {
    return sr_round_up(size, padding_unit(size));
}

static sr_batch_size capacity_of(const sr_optimiser *optimiser) {
    const sr_windows *windows = optimiser->windows;
    int64_t window = windows->rules.tokens;
    int64_t sequences = sr_min(optimiser->settings->batch, windows->count);
    int64_t tokens = sr_min(sequences * window, windows->tokens);
    if (optimiser->device->backend.record) {
        sequences += padding_unit(tokens) / window + 1; /* These hold the padding. */
        tokens = padded(tokens);
    } else {
        tokens = sr_min(tokens, SHARD_TOKENS + window);
        sequences = sr_min(sequences, tokens);
    }
    return (sr_batch_size){tokens, sequences, tokens, window};
}

static void place_state(sr_update *update, sr_arena *arena) {
    update->weights = sr_arena_take(arena, update->count, sizeof(float));
    update->first = sr_arena_take(arena, update->count, sizeof(float));
    update->second = sr_arena_take(arena, update->count, sizeof(float));
    update->average = sr_arena_take(arena, update->count, sizeof(float));
    update->gradients =
        sr_arena_take(arena, update->lanes * (update->count + LOSS_FLOATS), sizeof(float));
    update->schedule = sr_arena_take(arena, 1, sizeof(sr_schedule));
    update->loss_total = sr_arena_take(arena, 1, sizeof(double));
}

static sr_status prepare(sr_optimiser *optimiser, const sr_model *model, sr_error *error) {
    const sr_device *device = optimiser->device;
    sr_update *update = &optimiser->update;
    *update = (sr_update){model->weights.count,
                          model->weights.decayed,
                          .lanes = device->lanes,
                          .beta1 = (float)BETA1,
                          .beta2 = (float)BETA2,
                          .epsilon = (float)EPSILON,
                          .weight_decay = (float)optimiser->settings->weight_decay,
                          .clip = (float)optimiser->settings->clip};
    sr_arena arena = {0};
    place_state(update, &arena);
    optimiser->memory = device->backend.allocate(device->state, arena.used);
    if (!optimiser->memory)
        return SR_FAIL(
            error, "out of memory on %s for %.2f GB of weights and optimiser state; lower --dim",
            device->name, arena.used / 1e9);
    place_state(update, &(sr_arena){optimiser->memory});
    int64_t bytes = update->count * (int64_t)sizeof(float);
    device->backend.upload(device->state, update->weights, model->weights.values, bytes);
    device->backend.upload(device->state, update->average, model->weights.values, bytes);

    optimiser->capacity = capacity_of(optimiser);
    if (optimiser->capacity.tokens > INT32_MAX)
        return SR_MISUSE(error, "a batch would have over 2^31 tokens; lower --batch");
    optimiser->lanes = sr_allocate(device->lanes, sizeof *optimiser->lanes);
    if (!optimiser->lanes)
        return SR_NO_MEMORY(error);
    for (int i = 0; i < device->lanes; i++) {
        sr_network_plan plan = {model, device, optimiser->capacity, update->weights,
                                update->gradients + i * (update->count + LOSS_FLOATS)};
        SR_TRY(sr_network_create(&optimiser->lanes[i].network, &plan, error));
        SR_TRY(sr_batch_create(&optimiser->lanes[i].batch, optimiser->capacity, error));
    }
    return SR_OK;
}

sr_status sr_optimiser_create(sr_optimiser **optimiser, const sr_model *model,
                              const sr_windows *windows, const sr_train_settings *settings,
                              const sr_device *device, sr_error *error) {
    *optimiser = sr_allocate(1, sizeof **optimiser);
    if (!*optimiser)
        return SR_NO_MEMORY(error);
    **optimiser = (sr_optimiser){device, windows, settings};
    sr_status status = prepare(*optimiser, model, error);
    if (status != SR_OK) {
        sr_optimiser_free(*optimiser);
        *optimiser = NULL;
    }
    return status;
}

void sr_optimiser_free(sr_optimiser *optimiser) {
    if (!optimiser)
        return;
    const sr_device *device = optimiser->device;
    for (int64_t i = 0; i < optimiser->recording_count; i++)
        device->backend.forget(device->state, optimiser->recordings[i].work);
    for (int i = 0; optimiser->lanes && i < device->lanes; i++) {
        sr_network_free(optimiser->lanes[i].network);
        sr_batch_free(&optimiser->lanes[i].batch);
    }
    device->backend.release(device->state, optimiser->memory);
    free(optimiser->recordings);
    free(optimiser->lanes);
    free(optimiser);
}

/* One step's windows. */
typedef struct step_batch {
    int64_t first, end, tokens;
    uint64_t key;
    float weight; /* Of each target. */
} step_batch;

/* Packs the windows whose middle token lies in the `shard`th of `shards` equal runs of the tokens.
 */
static void pack_shard(sr_batch *packed, const sr_windows *windows, const step_batch *batch,
                       int64_t shard, int64_t shards) {
    sr_batch_clear(packed);
    int64_t before = 0;
    for (int64_t place = batch->first; place < batch->end; place++) {
        int64_t tokens = sr_windows_tokens(windows, place);
        int64_t owner = (before + tokens / 2) * shards / batch->tokens;
        if (owner > shard)
            break;
        if (owner == shard)
            sr_windows_pack(packed, windows, place, batch->key, batch->weight);
        before += tokens;
    }
}

static void step_in_shards(sr_optimiser *optimiser, const step_batch *batch) {
    const sr_device *device = optimiser->device;
    int lanes = device->lanes;
    int64_t each = sr_round_up(batch->tokens, lanes * SHARD_TOKENS) / (lanes * SHARD_TOKENS);
#pragma omp parallel for schedule(static, 1) num_threads(lanes)
    for (int i = 0; i < lanes; i++) {
        lane *own = &optimiser->lanes[i];
        for (int64_t shard = i * each; shard < (i + 1) * each; shard++) {
            pack_shard(&own->batch, optimiser->windows, batch, shard, lanes * each);
            if (!own->batch.size.picks)
                continue;
            sr_network_load(own->network, &own->batch);
            sr_network_run(own->network);
        }
    }
    device->backend.update(device->state, &optimiser->update);
}

static void issue_step(void *context) {
    sr_optimiser *optimiser = context;
    sr_network_run(optimiser->lanes->network);
    optimiser->device->backend.update(optimiser->device->state, &optimiser->update);
}

static sr_status step_by_replay(sr_optimiser *optimiser, const step_batch *batch, sr_error *error) {
    const sr_device *device = optimiser->device;
    sr_batch *packed = &optimiser->lanes->batch;
    pack_shard(packed, optimiser->windows, batch, 0, 1);
    sr_batch_size size = optimiser->capacity;
    size.tokens = padded(packed->size.tokens);
    size.picks = padded(packed->size.picks);
    sr_batch_pad(packed, size);
    sr_network_load(optimiser->lanes->network, packed);

    int64_t at = 0;
    while (at < optimiser->recording_count && (optimiser->recordings[at].tokens != size.tokens ||
                                               optimiser->recordings[at].picks != size.picks))
        at++;
    if (at == optimiser->recording_count) {
        SR_TRY(sr_reserve(&optimiser->recordings, &optimiser->recording_capacity, at + 1,
                          sizeof(recording), error));
        void *work = device->backend.record(device->state, issue_step, optimiser);
        if (!work) {
            SR_TRY(device->backend.wait(device->state, error));
            return SR_FAIL(error, "cannot record a step on %s", device->name);
        }
        optimiser->recordings[optimiser->recording_count++] =
            (recording){size.tokens, size.picks, work};
    }
    device->backend.replay(device->state, optimiser->recordings[at].work);
    return SR_OK;
}

sr_status sr_optimiser_step(int64_t *targets, sr_optimiser *optimiser, int64_t step, int64_t first,
                            int64_t end, uint64_t key, sr_error *error) {
    step_batch batch = {first, end, .key = key};
    int64_t count = 0;
    for (int64_t place = first; place < end; place++) {
        batch.tokens += sr_windows_tokens(optimiser->windows, place);
        count += sr_windows_targets(optimiser->windows, place, key);
    }
    batch.weight = 1 / (float)count;
    *targets += count;

    const sr_device *device = optimiser->device;
    double steps = (double)step;
    /* The average starts fast, or on small data it would never leave the starting weights. */
    double average_rate = fmin(optimiser->settings->average, (1 + steps) / (10 + steps));
    sr_schedule schedule = {(float)optimiser->settings->lr, (float)(1 - pow(BETA1, steps)),
                            (float)(1 - pow(BETA2, steps)), (float)average_rate, (float)count};
    device->backend.upload(device->state, (void *)optimiser->update.schedule, &schedule,
                           sizeof schedule);
    if (device->backend.record)
        return step_by_replay(optimiser, &batch, error);
    step_in_shards(optimiser, &batch);
    return SR_OK;
}

sr_status sr_optimiser_read_loss(double *total, const sr_optimiser *optimiser, sr_error *error) {
    const sr_device *device = optimiser->device;
    device->backend.download(device->state, total, optimiser->update.loss_total, sizeof *total);
    return device->backend.wait(device->state, error);
}

void sr_optimiser_write_loss(sr_optimiser *optimiser, double total) {
    const sr_device *device = optimiser->device;
    device->backend.upload(device->state, optimiser->update.loss_total, &total, sizeof total);
}

sr_status sr_optimiser_read(float *blocks, const sr_optimiser *optimiser, int first, int count,
                            sr_error *error) {
    const sr_device *device = optimiser->device;
    const sr_update *update = &optimiser->update;
    device->backend.download(device->state, blocks, update->weights + first * update->count,
                             count * update->count * (int64_t)sizeof(float));
    return device->backend.wait(device->state, error);
}

void sr_optimiser_write(sr_optimiser *optimiser, const float *blocks) {
    const sr_device *device = optimiser->device;
    device->backend.upload(device->state, optimiser->update.weights, blocks,
                           SR_STATE_BLOCKS * optimiser->update.count * (int64_t)sizeof(float));
}
