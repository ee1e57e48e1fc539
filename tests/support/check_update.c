#include <stdlib.h>

#include "kernels/reference/reference.h"
#include "tests/support/backend_checks.h"

typedef struct update_case {
    int64_t count, decayed;
    int lanes;
    float clip;
    float planted; /* Added to one gradient. */
} update_case;

static const update_case cases[] = {
    {16, 0, 1, 0},      {16, 16, 1, 1000},    {48, 16, 2, 0.5f},         {4112, 4096, 3, 1},
    {70000, 528, 1, 5}, {528, 32, 2, 1, NAN}, {528, 32, 1, 0, INFINITY},
};

/* Everything lies in one block: the schedule, the loss, then the arrays with a gap after each. */
enum { LOSS = 16, ARRAYS = 32, GAP = 16 };

static sr_update lay_out(float *block, const update_case *c) {
    float *arrays = block + ARRAYS;
    int64_t stride = c->count + GAP;
    return (sr_update){.count = c->count,
                       .decayed = c->decayed,
                       .weights = arrays,
                       .first = arrays + stride,
                       .second = arrays + 2 * stride,
                       .average = arrays + 3 * stride,
                       .gradients = arrays + 4 * stride,
                       .lanes = c->lanes,
                       .beta1 = 0.9f,
                       .beta2 = 0.98f,
                       .epsilon = 1e-3f,
                       .weight_decay = 0.3f,
                       .clip = c->clip,
                       .schedule = (const sr_schedule *)block,
                       .loss_total = (double *)(block + LOSS)};
}

static void fill(float *block, int64_t floats, const update_case *c) {
    sr_update u = lay_out(block, c);
    for (int64_t i = ARRAYS; i < floats; i++)
        block[i] = (float)sr_random_normal(3, (uint64_t)i);
    for (int64_t i = 0; i < c->count; i++)
        u.second[i] *= u.second[i];
    for (int lane = 0; lane < c->lanes; lane++)
        for (int64_t i = 1; i < 16; i++)
            u.gradients[lane * (c->count + 16) + c->count + i] = 0;
    u.gradients[c->count - 3] += c->planted;
    *(sr_schedule *)block = (sr_schedule){0.05f, 0.19f, 0.04f, 0.75f, 37};
    *u.loss_total = 2.5;
}

static sr_status compare(const float *actual, const float *expected, int64_t floats,
                         const update_case *c, sr_error *error) {
    double loss = *(const double *)(actual + LOSS), truth = *(const double *)(expected + LOSS);
    if (isnan(truth) ? !isnan(loss) : !(fabs(loss - truth) <= 1e-3))
        return SR_FAIL(error, "update of %d: the loss is %g, not %g", (int)c->count, loss, truth);
    /* The weights of a step that diverged are never used. */
    int64_t first = ARRAYS + (isnan(truth) ? 4 * (c->count + GAP) : 0);
    for (int64_t i = first; i < floats; i++)
        if (!(fabsf(actual[i] - expected[i]) <= 2e-5f * (1 + fabsf(expected[i]))))
            return SR_FAIL(error, "update of %d: float %d of array %d is %.8g, not %.8g",
                           (int)c->count, (int)((i - ARRAYS) % (c->count + GAP)),
                           (int)((i - ARRAYS) / (c->count + GAP)), actual[i], expected[i]);
    return SR_OK;
}

static sr_status check_case(const tested_backend *tested, const update_case *c, sr_error *error) {
    const sr_backend *backend = tested->backend;
    int64_t floats = ARRAYS + (4 + c->lanes) * (c->count + GAP) + GAP;
    int64_t bytes = floats * (int64_t)sizeof(float);
    float *expected = sr_allocate(2 * floats, sizeof(float));
    float *memory = backend->allocate(tested->state, bytes);
    sr_status status = expected && memory ? SR_OK : SR_NO_MEMORY(error);
    if (status == SR_OK) {
        fill(expected, floats, c);
        backend->upload(tested->state, memory, expected, bytes);
        sr_update on_host = lay_out(expected, c), on_backend = lay_out(memory, c);
        sr_reference_backend()->update(NULL, &on_host);
        backend->update(tested->state, &on_backend);
        backend->download(tested->state, expected + floats, memory, bytes);
        status = backend->wait(tested->state, error);
    }
    if (status == SR_OK)
        status = compare(expected + floats, expected, floats, c, error);
    backend->release(tested->state, memory);
    free(expected);
    return status;
}

sr_status check_update(const tested_backend *tested, sr_error *error) {
    for (int64_t i = 0; i < SR_COUNT(cases); i++) {
        update_case c = cases[i];
        c.lanes = (int)sr_min(c.lanes, sr_max(tested->max_lanes, 1));
        SR_TRY(check_case(tested, &c, error));
    }
    return SR_OK;
}
