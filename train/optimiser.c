#include "train/optimiser.h"

#include <stdlib.h>

#include "train/lazy.h"

enum {
    SHARD_TOKENS = 400, /* On the host, the most that a shard has on average. */
    MIN_PADDING = 128,
};

typedef struct lane {
    sr_network *network;
    sr_batch batch;
} lane;

typedef struct recording {
    int64_t tokens, picks, room;
    void *work;
} recording;

struct sr_optimiser {
    const sr_device *device;
    const sr_windows *windows;
    sr_course course;
    sr_syllabus *syllabus;
    sr_lazy lazy; /* Unused under the full softmax. */
    sr_batch_size capacity;
    void *memory;
    float *state, *mirror; /* Of all the weights: on the device, and a GPU's copy on the host. */
    sr_update update;      /* Of the weights that the step uses. */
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

static sr_cluster *cluster_of(const sr_optimiser *optimiser) {
    return optimiser->course.exchange ? optimiser->course.exchange->cluster : NULL;
}

static sr_batch_size capacity_of(const sr_optimiser *optimiser) {
    const sr_windows *windows = optimiser->windows;
    int64_t window = windows->rules.tokens;
    int64_t sequences = sr_min(optimiser->course.settings->batch, windows->count);
    int64_t tokens = sr_min(sequences * window, windows->tokens);
    tokens = sr_min(tokens, tokens / sr_cluster_size(cluster_of(optimiser)) + 1 + window);
    if (optimiser->device->backend.record) {
        sequences = sr_min(sequences, tokens);
        sequences += padding_unit(tokens) / window + 1; /* These hold the padding. */
        tokens = padded(tokens);
    } else {
        tokens = sr_min(tokens, SHARD_TOKENS + window);
        sequences = sr_min(sequences, tokens);
    }
    return (sr_batch_size){tokens, sequences, tokens, window};
}

static int64_t state_floats(const sr_optimiser *optimiser) {
    return SR_STATE_BLOCKS * optimiser->course.model->weights.count;
}

/* Points the update at the weights of the current lesson. Gradients are all 0 between steps, so
 * their layout may change. */
static void aim(sr_optimiser *optimiser) {
    sr_update *update = &optimiser->update;
    const sr_weights *layout = sr_syllabus_lesson(optimiser->syllabus)->layout;
    float *state = sr_course_samples(&optimiser->course) ? optimiser->lazy.few : optimiser->state;
    update->count = layout->count;
    update->decayed = layout->decayed;
    update->weights = state + SR_STATE_WEIGHTS * layout->count;
    update->first = state + SR_STATE_FIRST * layout->count;
    update->second = state + SR_STATE_SECOND * layout->count;
    update->average = state + SR_STATE_AVERAGE * layout->count;
    for (int i = 0; i < update->lanes && optimiser->lanes[i].network; i++)
        sr_network_redirect(optimiser->lanes[i].network,
                            update->gradients + i * (layout->count + SR_LOSS_FLOATS));
}

/* Returns the bytes that it took, from `memory` or, if that is NULL, from nowhere. */
static int64_t place(sr_optimiser *optimiser, void *memory) {
    sr_arena arena = {memory};
    sr_update *update = &optimiser->update;
    int64_t most = sr_syllabus_lesson(optimiser->syllabus)->layout->count;
    optimiser->state = sr_arena_take(&arena, state_floats(optimiser), sizeof(float));
    if (sr_course_samples(&optimiser->course))
        sr_lazy_place(&optimiser->lazy, optimiser->state, &arena);
    sr_syllabus_place(optimiser->syllabus, &arena);
    update->gradients =
        sr_arena_take(&arena, update->lanes * (most + SR_LOSS_FLOATS), sizeof(float));
    update->schedule = sr_arena_take(&arena, 1, sizeof(sr_schedule));
    update->loss_total = sr_arena_take(&arena, 1, sizeof(double));
    return arena.used;
}

static sr_network_plan network_plan(const sr_optimiser *optimiser) {
    return (sr_network_plan){optimiser->course.model,     optimiser->device,
                             optimiser->capacity,         optimiser->update.weights,
                             optimiser->update.gradients, sr_syllabus_lesson(optimiser->syllabus)};
}

static sr_status prepare(sr_optimiser *optimiser, sr_error *error) {
    const sr_course *course = &optimiser->course;
    optimiser->update = (sr_update){.lanes = course->device->lanes,
                                    .beta1 = (float)SR_BETA1,
                                    .beta2 = (float)SR_BETA2,
                                    .epsilon = (float)SR_ADAM_EPSILON,
                                    .weight_decay = (float)course->settings->weight_decay,
                                    .clip = (float)course->settings->clip};
    optimiser->capacity = capacity_of(optimiser);
    if (optimiser->capacity.tokens > INT32_MAX)
        return SR_MISUSE(error, "a batch would have over 2^31 tokens; lower --batch");
    optimiser->lanes = sr_allocate(course->device->lanes, sizeof *optimiser->lanes);
    if (!optimiser->lanes)
        return SR_NO_MEMORY(error);
    SR_TRY(sr_syllabus_create(&optimiser->syllabus, course, error));
    if (!sr_course_samples(course))
        return SR_OK;
    return sr_lazy_create(&optimiser->lazy, course, optimiser->syllabus, error);
}

sr_status sr_optimiser_create(sr_optimiser **optimiser, const sr_course *course, sr_error *error) {
    *optimiser = sr_allocate(1, sizeof **optimiser);
    if (!*optimiser)
        return SR_NO_MEMORY(error);
    **optimiser = (sr_optimiser){course->device, course->windows, *course};
    sr_status status = prepare(*optimiser, error);
    if (status != SR_OK) {
        sr_optimiser_free(*optimiser);
        *optimiser = NULL;
    }
    return status;
}

sr_status sr_optimiser_measure(double *bytes, sr_optimiser *optimiser, sr_error *error) {
    *bytes = (double)state_floats(optimiser) * sizeof(float);
    if (!optimiser->device->on_host)
        return SR_OK;
    int64_t activations;
    sr_network_plan plan = network_plan(optimiser);
    SR_TRY(sr_network_measure(&activations, &plan, error));
    *bytes = (double)place(optimiser, NULL) + (double)activations * optimiser->update.lanes;
    return SR_OK;
}

sr_status sr_optimiser_start(sr_optimiser *optimiser, sr_error *error) {
    const sr_device *device = optimiser->device;
    const sr_weights *weights = &optimiser->course.model->weights;
    int64_t needed = place(optimiser, NULL), bytes = weights->count * (int64_t)sizeof(float);
    optimiser->memory = device->backend.allocate(device->state, needed);
    if (!optimiser->memory)
        return SR_FAIL(
            error, "out of memory on %s for %.2f GB of weights and optimiser state; lower --dim",
            device->name, needed / 1e9);
    if (!device->on_host && !(optimiser->mirror = sr_allocate(SR_STATE_BLOCKS, (size_t)bytes)))
        return SR_NO_MEMORY(error);
    place(optimiser, optimiser->memory);
    aim(optimiser);
    device->backend.upload(device->state, optimiser->state, weights->values, bytes);
    device->backend.upload(device->state, optimiser->state + SR_STATE_AVERAGE * weights->count,
                           weights->values, bytes);
    sr_network_plan plan = network_plan(optimiser);
    for (int i = 0; i < device->lanes; i++) {
        SR_TRY(sr_network_create(&optimiser->lanes[i].network, &plan, error));
        SR_TRY(sr_batch_create(&optimiser->lanes[i].batch, optimiser->capacity, error));
    }
    return SR_OK;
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
    sr_lazy_free(&optimiser->lazy);
    sr_syllabus_free(optimiser->syllabus);
    free(optimiser->mirror);
    free(optimiser->recordings);
    free(optimiser->lanes);
    free(optimiser);
}

/* One step's windows. */
typedef struct step_batch {
    int64_t step, first, end, tokens;
    uint64_t key;
    float weight; /* Of each target. */
} step_batch;

/* The windows whose middle token lies in the `part`th of `parts` equal runs of the tokens. */
static step_batch part_of(const step_batch *batch, const sr_windows *windows, int64_t part,
                          int64_t parts) {
    step_batch own = *batch;
    own.tokens = 0;
    int64_t before = 0;
    for (own.end = batch->first; own.end < batch->end; own.end++) {
        int64_t tokens = sr_windows_tokens(windows, own.end);
        int64_t owner = (before + tokens / 2) * parts / batch->tokens;
        if (owner > part)
            break;
        if (owner < part)
            own.first++;
        else
            own.tokens += tokens;
        before += tokens;
    }
    return own;
}

/* This rank's windows. There may be none. */
static step_batch share_of(const step_batch *batch, const sr_optimiser *optimiser) {
    const sr_cluster *cluster = cluster_of(optimiser);
    return cluster ? part_of(batch, optimiser->windows, cluster->rank, cluster->size) : *batch;
}

static void pack(sr_batch *packed, const sr_windows *windows, step_batch batch) {
    sr_batch_clear(packed);
    for (int64_t place = batch.first; place < batch.end; place++)
        sr_windows_pack(packed, windows, place, batch.key, batch.weight);
}

/* `room` is as for sr_syllabus_choose. */
static void begin_lesson(sr_optimiser *optimiser, const step_batch *batch, int64_t room) {
    sr_syllabus_choose(optimiser->syllabus, batch->first, batch->end, batch->key, room);
    aim(optimiser);
    if (sr_course_samples(&optimiser->course))
        sr_lazy_fetch(&optimiser->lazy, batch->step);
}

static void step_in_shards(sr_optimiser *optimiser, const step_batch *batch) {
    begin_lesson(optimiser, batch, 0);
    int lanes = optimiser->device->lanes;
    step_batch share = share_of(batch, optimiser);
    int64_t each = sr_round_up(share.tokens, lanes * SHARD_TOKENS) / (lanes * SHARD_TOKENS);
#pragma omp parallel for schedule(static, 1) num_threads(lanes)
    for (int i = 0; i < lanes; i++) {
        lane *own = &optimiser->lanes[i];
        for (int64_t shard = i * each; shard < (i + 1) * each; shard++) {
            pack(&own->batch, optimiser->windows,
                 part_of(&share, optimiser->windows, shard, lanes * each));
            if (!own->batch.size.picks)
                continue;
            sr_syllabus_renumber(&own->batch, optimiser->syllabus);
            sr_network_load(own->network, &own->batch);
            sr_network_run_part(own->network);
        }
        sr_network_finish(own->network);
    }
}

/* A rank's update waits for the other ranks, so it is no part of the recording. */
static void issue_step(void *context) {
    sr_optimiser *optimiser = context;
    sr_network_run(optimiser->lanes->network);
    if (!optimiser->course.exchange)
        optimiser->device->backend.update(optimiser->device->state, &optimiser->update);
}

static sr_status step_by_replay(sr_optimiser *optimiser, const step_batch *batch, sr_error *error) {
    const sr_device *device = optimiser->device;
    sr_batch *packed = &optimiser->lanes->batch;
    /* The lesson is that of the whole batch, so that all ranks lay their gradients out alike. */
    int64_t room = sr_course_samples(&optimiser->course)
                       ? padded(batch->tokens) + optimiser->course.settings->batch
                       : 0;
    begin_lesson(optimiser, batch, room);
    pack(packed, optimiser->windows, share_of(batch, optimiser));
    if (!packed->size.picks)
        return SR_OK;
    sr_batch_size size = optimiser->capacity;
    size.tokens = padded(packed->size.tokens);
    size.picks = padded(packed->size.picks);
    sr_syllabus_renumber(packed, optimiser->syllabus);
    sr_batch_pad(packed, size);
    sr_network_load(optimiser->lanes->network, packed);

    int64_t at = 0;
    while (at < optimiser->recording_count && (optimiser->recordings[at].tokens != size.tokens ||
                                               optimiser->recordings[at].picks != size.picks ||
                                               optimiser->recordings[at].room != room))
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
            (recording){size.tokens, size.picks, room, work};
    }
    device->backend.replay(device->state, optimiser->recordings[at].work);
    return SR_OK;
}

sr_status sr_optimiser_step(int64_t *targets, sr_optimiser *optimiser, int64_t step, int64_t first,
                            int64_t end, uint64_t key, sr_error *error) {
    step_batch batch = {step, first, end, .key = key};
    int64_t count = 0;
    for (int64_t place = first; place < end; place++) {
        batch.tokens += sr_windows_tokens(optimiser->windows, place);
        count += sr_windows_targets(optimiser->windows, place, key);
    }
    batch.weight = 1 / (float)count;
    *targets += count;

    const sr_device *device = optimiser->device;
    sr_schedule schedule = sr_schedule_at(optimiser->course.settings, step);
    schedule.targets = (float)count;
    device->backend.upload(device->state, (void *)optimiser->update.schedule, &schedule,
                           sizeof schedule);
    if (device->backend.record)
        SR_TRY(step_by_replay(optimiser, &batch, error));
    else
        step_in_shards(optimiser, &batch);
    sr_exchange *exchange = optimiser->course.exchange;
    if (exchange)
        SR_TRY(sr_exchange_sum(exchange, &optimiser->update, error));
    if (exchange || !device->backend.record)
        device->backend.update(device->state, &optimiser->update);
    if (sr_course_samples(&optimiser->course))
        sr_lazy_return(&optimiser->lazy, step);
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

sr_status sr_optimiser_read_averages(float *averages, sr_optimiser *optimiser, int64_t step,
                                     sr_error *error) {
    const sr_device *device = optimiser->device;
    int64_t count = optimiser->course.model->weights.count;
    device->backend.download(device->state, averages, optimiser->state + SR_STATE_AVERAGE * count,
                             count * (int64_t)sizeof(float));
    if (sr_course_samples(&optimiser->course))
        sr_lazy_read_averages(averages, &optimiser->lazy, step);
    return device->backend.wait(device->state, error);
}

sr_status sr_optimiser_lend(sr_optimiser_state *state, sr_optimiser *optimiser, sr_error *error) {
    const sr_device *device = optimiser->device;
    *state = (sr_optimiser_state){
        optimiser->mirror ? optimiser->mirror : optimiser->state, optimiser->lazy.last_steps,
        optimiser->course.model->weights.count, optimiser->lazy.row_count};
    if (optimiser->mirror)
        device->backend.download(device->state, optimiser->mirror, optimiser->state,
                                 state_floats(optimiser) * (int64_t)sizeof(float));
    return device->backend.wait(device->state, error);
}

void sr_optimiser_adopt(sr_optimiser *optimiser) {
    const sr_device *device = optimiser->device;
    if (optimiser->mirror)
        device->backend.upload(device->state, optimiser->state, optimiser->mirror,
                               state_floats(optimiser) * (int64_t)sizeof(float));
}
