/* The reference's backward of every op against central differences of its forward. */
#include "kernels/reference/reference.h"
#include "tests/support/check.h"
#include "tests/support/op_rig.h"

enum { DIRECTIONS = 3, MOVED = 24, LARGEST = 4000 };

/* The gradient of the output that a float of a block belongs to; the loss has 1. */
static double output_weight(const op_rig *rig, const op_block *block, int64_t i) {
    if (strncmp(block->name, "out", 3) != 0 || block->role != OP_WRITTEN ||
        block->before[i] == OP_GUARD)
        return 0;
    if (op_is_loss(rig->op.kind))
        return 1;
    return block[1].role == OP_READ ? block[1].before[i] : 0;
}

/* Returns the change of the weighted outputs from `after`, and adds their rounding squared. */
static double output_change(double *rounding, const op_rig *rig) {
    double change = 0;
    for (const op_block *block = rig->blocks; block < rig->blocks + rig->block_count; block++)
        for (int64_t i = 0; i < block->count; i++) {
            double weight = output_weight(rig, block, i);
            /* Every input moves a loss, though perhaps by less than its rounding. */
            bool moved = op_is_loss(rig->op.kind) || block->memory[i] != block->after[i];
            if (weight == 0 || !moved)
                continue;
            change += weight * ((double)block->memory[i] - block->after[i]);
            *rounding += pow(weight * block->after[i] * 0x1p-24, 2);
        }
    return change;
}

/* Moves a few elements of one input both ways. Returns whether the check had any force.
 */
static bool check_direction(const op_rig *rig, const op_case *c, const op_block *data,
                            uint64_t key) {
    const op_block *grad = data + 1;
    double share = (double)MOVED / (double)(data->count - 2 * OP_GUARD_FLOATS);
    double change = 0, bend = 0, rounding = 0, predicted = 0, squares = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        op_rig_reset(rig);
        for (int64_t i = 0; i < data->count; i++) {
            if (isnan(data->before[i]) || sr_random_uniform(key, (uint64_t)i) > share)
                continue;
            data->memory[i] += (float)(sign * 1e-3 * sr_random_normal(key + 1, (uint64_t)i));
            double term = ((double)data->memory[i] - data->before[i]) *
                          ((double)grad->after[i] - grad->before[i]);
            predicted += sign * term;
            squares += 2 * term * term;
        }
        rig->backend->kernels[c->kind].forward(&rig->op);
        double moved = output_change(&rounding, rig);
        change += sign * moved;
        bend += moved;
    }
    /* Across the kink of a max or a clamp, a central difference is off by the second difference. */
    double tolerance = 2e-3 * sqrt(squares) + 1.5 * fabs(bend) + 3 * sqrt(rounding) + 1e-9;
    if (!(fabs(change - predicted) <= tolerance)) {
        sr_error error;
        sr_error_set(&error, "%s predicts a change of %g, not %g", grad->name, predicted, change);
        op_case_fail(c, &error);
        fail_with("%s", error.message);
    }
    return tolerance < 0.02 * fabs(predicted);
}

/* Marks in `checked` the inputs whose gradient was put to a real test. */
static void check_case(bool *checked, bool *wanted, const op_case *c) {
    op_rig rig;
    assert_ok(op_rig_open(&rig, c, sr_reference_backend(), NULL, &error));
    if (rig.batch.size.tokens * c->width <= LARGEST && c->size <= LARGEST) {
        assert_ok(op_rig_run(&rig, &error));
        for (const op_block *data = rig.blocks; data < rig.blocks + rig.block_count; data++) {
            if (strncmp(data->name, "in", 2) != 0 || data->role != OP_READ ||
                strncmp(data->name, data[1].name, 5) != 0)
                continue;
            int input = data->name[3] - '0';
            wanted[input] = true;
            for (uint64_t d = 0; d < DIRECTIONS; d++)
                checked[input] |= check_direction(&rig, c, data, sr_random_key(d, input));
        }
    }
    op_rig_close(&rig);
}

static void every_gradient_matches_finite_differences(void **state) {
    (void)state;
    for (sr_op_kind kind = 0; kind < SR_OP_COUNT; kind++) {
        if (kind == SR_OP_JACOBIAN)
            continue;
        bool checked[SR_MAX_INPUTS] = {0}, wanted[SR_MAX_INPUTS] = {true};
        for (const op_case *c = op_cases; c < op_cases + op_case_count; c++)
            if (c->kind == kind && !(c->options & (EXTREME | DETACHED | INFERENCE)))
                check_case(checked, wanted, c);
        for (int input = 0; input < SR_MAX_INPUTS; input++)
            if (wanted[input] && !checked[input])
                fail_with("no case tests input %d of %s", input, op_kind_name(kind));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_gradient_matches_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
