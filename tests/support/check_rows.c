/* fetch_rows and return_rows against the reference. */
#include <stdlib.h>

#include "kernels/reference/reference.h"
#include "tests/support/backend_checks.h"

typedef struct move_case {
    int64_t rows, cols;
    int64_t all_rows; /* A prime, or 0 for a move with no index. */
    bool idle;
} move_case;

static const move_case cases[] = {
    {0, 4, 3, true},      {1, 1, 2, true},     {1, 1},     {7, 33, 7, true}, {33, 257, 37, true},
    {257, 64, 307, true}, {31, 5, 101, false}, {1, 70001}, {5, 31},
};

/* All of a move lies in one block of floats, with a gap after each of the state's blocks. */
enum { GAP = 3, IDLING = sizeof(sr_idling) / sizeof(float) };

static int64_t all_count(const move_case *c) {
    return (c->all_rows ? c->all_rows : c->rows) * c->cols + GAP;
}

static int64_t few_count(const move_case *c) {
    return c->rows * c->cols + GAP;
}

static int64_t state_floats(const move_case *c) {
    return SR_STATE_BLOCKS * (all_count(c) + few_count(c));
}

static sr_row_move lay_out(float *block, const move_case *c, int lanes) {
    float *index = block + state_floats(c);
    return (sr_row_move){.all = block,
                         .few = block + SR_STATE_BLOCKS * all_count(c),
                         .all_count = all_count(c),
                         .few_count = few_count(c),
                         .rows = c->rows,
                         .cols = c->cols,
                         .index = c->all_rows ? (const int32_t *)index : NULL,
                         .idling = c->idle ? (const sr_idling *)(index + c->rows) : NULL,
                         .epsilon = 0.25f,
                         .lanes = lanes};
}

static void fill(float *block, int64_t floats, const move_case *c) {
    for (int64_t i = 0; i < floats; i++)
        block[i] = (float)sr_random_normal(5, (uint64_t)i);
    float *second = block + SR_STATE_SECOND * all_count(c);
    for (int64_t i = 0; i < all_count(c); i++)
        second[i] *= i % 7 ? second[i] : 0;
    int32_t *index = (int32_t *)(block + state_floats(c));
    for (int64_t r = 0; r < c->rows && c->all_rows; r++)
        index[r] = r % 5 == 1 ? -1 : (int32_t)((13 * r + 1) % c->all_rows);
}

static sr_status compare(const float *actual, const float *expected, const move_case *c,
                         bool fetches, sr_error *error) {
    float tolerance = fetches && c->idle ? 1e-5f : 0;
    for (int64_t i = 0; i < state_floats(c); i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance * (1 + fabsf(expected[i]))))
            return SR_FAIL(error, "%s %d rows of %d: float %d is %.8g, not %.8g",
                           fetches ? "fetching" : "returning", (int)c->rows, (int)c->cols, (int)i,
                           actual[i], expected[i]);
    return SR_OK;
}

static void move_rows(const sr_backend *backend, void *state, sr_row_move move, bool fetches) {
    (fetches ? backend->fetch_rows : backend->return_rows)(state, &move);
}

static sr_status check_move(const tested_backend *tested, const move_case *c, bool fetches,
                            sr_error *error) {
    const sr_backend *backend = tested->backend;
    int64_t floats = state_floats(c) + c->rows * (1 + IDLING);
    int64_t bytes = floats * (int64_t)sizeof(float);
    float *placed = backend->allocate(tested->state, bytes);
    float *expected = sr_allocate(2 * floats, sizeof(float));
    sr_status status = placed && expected ? SR_OK : SR_NO_MEMORY(error);
    if (status == SR_OK) {
        fill(expected, floats, c);
        backend->upload(tested->state, placed, expected, bytes);
        move_rows(sr_reference_backend(), NULL, lay_out(expected, c, 1), fetches);
        move_rows(backend, tested->state, lay_out(placed, c, (int)sr_max(tested->max_lanes, 1)),
                  fetches);
        backend->download(tested->state, expected + floats, placed, bytes);
        status = backend->wait(tested->state, error);
    }
    if (status == SR_OK)
        status = compare(expected + floats, expected, c, fetches, error);
    free(expected);
    backend->release(tested->state, placed);
    return status;
}

sr_status check_row_moves(const tested_backend *tested, sr_error *error) {
    for (int64_t i = 0; i < SR_COUNT(cases); i++) {
        SR_TRY(check_move(tested, &cases[i], true, error));
        SR_TRY(check_move(tested, &cases[i], false, error));
    }
    return SR_OK;
}
