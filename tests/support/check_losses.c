/* The losses of one pick, worked by hand. Its y is (1), row j of the table is (ln(j + 1)), so that
 * e^z = j + 1, and it is the second token of the sequence 1, 2, 3. */
#include "tests/support/backend_checks.h"
#include "tests/support/op_rig.h"

enum { ROWS = 6, PICKS = 4, PAST = SKIPS_SEEN | CAUSAL };

typedef struct worked_loss {
    const char *name;
    struct {
        unsigned options; /* WITH_BIAS doubles e^z in the odd rows. */
        int32_t target;
        int rivals, negatives; /* Negatives make the loss binary. */
    } given;
    struct {
        int row;
        float logit; /* Replaces the row's, unless it is 0. */
    } planted;
    double loss;         /* NaN for any that is not finite. */
    double slopes[ROWS]; /* The table's gradient, times `divisor`. */
    double divisor;
} worked_loss;

/* The place on the host that stands for an address in one of the rig's blocks. */
static float *on_host(const op_rig *rig, const float *address, bool after) {
    const op_block *block = rig->blocks;
    while ((uintptr_t)address - (uintptr_t)block->memory >= (size_t)block->count * sizeof(float))
        block++;
    return (after ? block->after : block->before) + (address - block->memory);
}

/* The other picks are the same, with no weight. */
static void arrange(const op_rig *rig, const worked_loss *w) {
    const sr_op *op = &rig->op;
    const int32_t items[] = {1, 2, 3};
    int32_t picks[PICKS], targets[PICKS];
    const float weights[PICKS] = {1};
    for (int p = 0; p < PICKS; p++) {
        picks[p] = 1;
        targets[p] = w->given.target;
        *on_host(rig, op->in[0].data + p, false) = 1;
    }
    rig->backend->upload(op->state, rig->batch.items, items, sizeof items);
    rig->backend->upload(op->state, rig->batch.picks, picks, sizeof picks);
    rig->backend->upload(op->state, rig->batch.targets, targets, sizeof targets);
    rig->backend->upload(op->state, rig->batch.weights, weights, sizeof weights);
    for (int row = 0; row < ROWS; row++) {
        bool planted = row == w->planted.row && w->planted.logit != 0;
        *on_host(rig, op->in[1].data + row, false) =
            planted ? w->planted.logit : logf((float)row + 1);
        *on_host(rig, op->in[1].grad + row, false) = 0;
        if (op->in[2].cols > 0)
            *on_host(rig, op->in[2].data + row, false) = row % 2 ? logf(2) : 0;
    }
    *on_host(rig, op->out[0].data, false) = 0;
}

static sr_status check_worked(op_rig *rig, const tested_backend *tested, const worked_loss *w,
                              sr_error *error) {
    op_case c = {w->given.negatives ? SR_OP_BINARY_LOSS : SR_OP_CATALOGUE_LOSS,
                 &(op_batch){3, 1, 1, {3}},
                 1,
                 ROWS,
                 .options = w->given.options,
                 .variant = w->given.negatives,
                 .rivals = w->given.rivals};
    SR_TRY(op_rig_open(rig, &c, tested->backend, tested->state, error));
    arrange(rig, w);
    SR_TRY(op_rig_run(rig, error));
    double loss = *on_host(rig, rig->op.out[0].data, true);
    if (isnan(w->loss) ? isfinite(loss) : !(fabs(loss - w->loss) <= 2e-6 * fmax(w->loss, 1)))
        return SR_FAIL(error, "%s: the loss is %.8g, not %.8g", w->name, loss, w->loss);
    for (int row = 0; row < ROWS && !isnan(w->loss); row++) {
        double slope = *on_host(rig, rig->op.in[1].grad + row, true);
        if (!(fabs(slope - w->slopes[row] / w->divisor) <= 2e-6))
            return SR_FAIL(error, "%s: the gradient of row %d is %.8g, not %.8g", w->name, row,
                           slope, w->slopes[row] / w->divisor);
    }
    return SR_OK;
}

static sr_status check_loss(const tested_backend *tested, const worked_loss *w, sr_error *error) {
    op_rig rig = {0};
    sr_status status = check_worked(&rig, tested, w, error);
    op_rig_close(&rig);
    return status;
}

static sr_status check_poison(const tested_backend *tested, float poison, sr_error *error) {
    const worked_loss cases[] = {
        {"a rival is not finite", {0, 4, 6}, {3, poison}, NAN},
        {"the target is not finite", {PAST, 2, 4}, {2, poison}, NAN},
        {"a far target is not finite", {0, 5, 4}, {5, poison}, NAN},
        {"a seen row is not finite",
         {PAST, 5, 4},
         {2, poison},
         log(11.0 / 6),
         {1, 0, 0, 4, 0, -5},
         11},
        {"a far row is not finite", {0, 0, 2}, {2, poison}, log(3), {-2, 2}, 3},
        {"a negative is not finite", {0, 5, 4, 4}, {3, poison}, NAN},
        {"the positive is not finite", {0, 2, 4, 4}, {2, poison}, NAN},
        {"a far positive is not finite", {0, 5, 4, 4}, {5, poison}, NAN},
    };
    for (int64_t i = 0; i < SR_COUNT(cases); i++)
        SR_TRY(check_loss(tested, &cases[i], error));
    return SR_OK;
}

sr_status check_loss_values(const tested_backend *tested, sr_error *error) {
    const worked_loss cases[] = {
        {"all rows", {0, 2, 6}, {0}, log(21.0 / 3), {1, 2, -18, 4, 5, 6}, 21},
        {"a far target", {0, 5, 3}, {0}, log(12.0 / 6), {1, 2, 3, 0, 0, -6}, 12},
        {"corrections", {WITH_BIAS, 5, 3}, {0}, log(20.0 / 12), {1, 4, 3, 0, 0, -8}, 20},
        {"the past is seen", {PAST, 4, 6}, {0}, log(16.0 / 5), {1, 0, 0, 4, -11, 6}, 16},
        {"all is seen", {SKIPS_SEEN, 4, 6}, {0}, log(12.0 / 5), {1, 0, 0, 0, -7, 6}, 12},
        {"a seen target", {PAST, 2, 4}, {0}, log(8.0 / 3), {1, 0, -5, 4}, 8},
        {"a seen far row", {SKIPS_SEEN, 3, 2}, {0}, log(5.0 / 4), {1, 0, 0, -1}, 5},
        {"no rival is left", {SKIPS_SEEN, 0, 4}, {0}, 0, {0}, 1},
        {"no rival of a tiny target", {SKIPS_SEEN, 0, 4}, {0, -1e30f}, 0, {0}, 1},
        {"a huge seen row", {PAST, 2, 4}, {1, 1e30f}, log(8.0 / 3), {1, 0, -5, 4}, 8},
        {"a huge rival", {PAST, 5, 4}, {3, 1000}, 1000 - log(6), {0, 0, 0, 1, 0, -1}, 1},
        {"a huge far target", {0, 5, 4}, {5, 1000}, 0, {0}, 1},
        {"a tiny far target", {PAST, 5, 4}, {5, -1000}, 1000 + log(5), {1, 0, 0, 4, 0, -5}, 5},

        /* With as many negatives as rivals, every rival is one. The rig's beta is 3/4. */
        {"a far positive",
         {0, 4, 2, 2},
         {0},
         (0.75 * log(1.2) + log(2 * 3)) / 3,
         {12, 16, 0, 0, -3},
         72},
        {"a drawn positive",
         {0, 2, 3, 3},
         {0},
         (0.75 * log(4.0 / 3) + log(2 * 3)) / 4,
         {24, 32, -9},
         192},
        {"a huge negative", {0, 1, 1, 1}, {0, 1000}, (0.75 * log(1.5) + 1000) / 2, {4, -1}, 8},
    };
    for (int64_t i = 0; i < SR_COUNT(cases); i++)
        SR_TRY(check_loss(tested, &cases[i], error));
    SR_TRY(check_poison(tested, NAN, error));
    SR_TRY(check_poison(tested, INFINITY, error));
    return check_poison(tested, -INFINITY, error);
}
