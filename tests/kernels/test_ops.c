/* Properties of the ops, and values worked by hand, on both back ends of the host. */
#include "kernels/device.h"
#include "tests/support/backend_checks.h"
#include "tests/support/check.h"
#include "tests/support/op_rig.h"

static float *cell(const sr_tensor *x, int64_t row, int64_t col) {
    return &x->data[row * x->stride + col];
}

static void open_rig(op_rig *rig, void **state, const op_case *c) {
    const sr_device *device = *state;
    assert_ok(op_rig_open(rig, c, &device->backend, NULL, &error));
}

static void forward(const op_rig *rig) {
    rig->backend->kernels[rig->op.kind].forward(&rig->op);
}

static void sinkhorn_converges_to_unit_sums(void **state) {
    op_rig rig;
    open_rig(&rig, state,
             &(op_case){SR_OP_SINKHORN, &(op_batch){1, 1, 1, {1}}, 5, SR_MAX_SINKHORN_ROUNDS});
    forward(&rig);
    for (int line = 0; line < 5; line++) {
        double row = 0, column = 0;
        for (int i = 0; i < 5; i++) {
            assert_true(*cell(&rig.op.out[0], line, i) > 0);
            row += *cell(&rig.op.out[0], line, i);
            column += *cell(&rig.op.out[0], i, line);
        }
        assert_near(row, 1, 1e-5);
        assert_near(column, 1, 1e-5);
    }
    op_rig_close(&rig);
}

enum { HEAD = 4 };

static void compare_with_recurrence(const sr_op *op, int64_t start, int64_t end, int64_t head) {
    double memory[HEAD][HEAD] = {0}, normaliser[HEAD] = {0}, mu = -INFINITY;
    for (int64_t t = start; t < end; t++) {
        const float *q = cell(&op->in[0], t, head * HEAD), *k = cell(&op->in[1], t, head * HEAD);
        const float *v = cell(&op->in[2], t, head * HEAD);
        double input = *cell(&op->in[3], t, head), forget = *cell(&op->in[4], t, head);
        double remembered = mu - log1p(exp(-forget));
        mu = fmax(remembered, input);
        double f = exp(remembered - mu), i = exp(input - mu), overlap = 0, h[HEAD] = {0};
        for (int a = 0; a < HEAD; a++) {
            normaliser[a] = f * normaliser[a] + i * k[a] / sqrt(HEAD);
            overlap += q[a] * normaliser[a];
            for (int b = 0; b < HEAD; b++) {
                memory[a][b] = f * memory[a][b] + i * k[a] / sqrt(HEAD) * v[b];
                h[b] += q[a] * memory[a][b];
            }
        }
        for (int b = 0; b < HEAD; b++)
            assert_near(*cell(&op->out[0], t, head * HEAD + b),
                        h[b] / (fmax(fabs(overlap), exp(-mu)) + 1e-6), 1e-4);
    }
}

static void mlstm_agrees_with_its_recurrent_form(void **state) {
    op_rig rig;
    open_rig(&rig, state,
             &(op_case){SR_OP_MLSTM, &(op_batch){70, 1, 2, {70, 9}}, 2 * HEAD, .groups = 2});
    for (int64_t t = 0; t < rig.batch.size.tokens; t++)
        *cell(&rig.op.in[4], t, 0) += 4; /* One head remembers for long. */
    forward(&rig);
    for (int s = 0; s < 2; s++)
        for (int head = 0; head < 2; head++)
            compare_with_recurrence(&rig.op, rig.batch.offsets[s], rig.batch.offsets[s + 1], head);
    op_rig_close(&rig);
}

static void long_sequences_with_extreme_gates_stay_finite(void **state) {
    const sr_op_kind kinds[] = {SR_OP_MLSTM, SR_OP_SLSTM, SR_OP_SCAN, SR_OP_ATTENTION,
                                SR_OP_POINTWISE_ATTENTION};
    unsigned options = EXTREME | CAUSAL | WITH_PRECISION | WITH_MOMENTS;
    for (int64_t i = 0; i < SR_COUNT(kinds); i++) {
        op_rig rig;
        open_rig(&rig, state,
                 &(op_case){kinds[i], &(op_batch){1000, 1, 1, {1000}}, 3, .options = options});
        assert_ok(op_rig_run(&rig, &error));
        for (const op_block *block = rig.blocks; block < rig.blocks + rig.block_count; block++)
            for (int64_t j = 0; block->role == OP_WRITTEN && j < block->count; j++)
                if (!isfinite(block->after[j]))
                    fail_with("%s: %s is not finite", op_kind_name(kinds[i]), block->name);
        op_rig_close(&rig);
    }
}

static void a_detached_gain_counts_as_a_constant(void **state) {
    op_rig rig;
    open_rig(&rig, state,
             &(op_case){SR_OP_KALMAN_UPDATE, &(op_batch){1, 1, 1, {1}}, 1, .options = DETACHED});
    const float inputs[] = {10, 4, 3, 0.75f, 0.2499f}; /* R = 1, so K = 3/4. */
    const float outputs[] = {13, 0.75f, 0.75f}, gradients[] = {2, 1.5f, 0, 6, 6};
    for (int i = 0; i < 5; i++) {
        *rig.op.in[i].data = inputs[i];
        *rig.op.in[i].grad = 0;
    }
    *rig.op.out[0].grad = 2;
    *rig.op.out[1].grad = 8;
    forward(&rig);
    rig.backend->kernels[SR_OP_KALMAN_UPDATE].backward(&rig.op);
    for (int i = 0; i < 3; i++)
        assert_near(*rig.op.out[i].data, outputs[i], 1e-5);
    for (int i = 0; i < 5; i++)
        assert_near(*rig.op.in[i].grad, gradients[i], 1e-5);
    op_rig_close(&rig);
}

static void losses_match_values_worked_by_hand(void **state) {
    const sr_device *device = *state;
    assert_ok(check_loss_values(&(tested_backend){&device->backend}, &error));
}

static void bag_means_match_values_worked_by_hand(void **state) {
    const sr_kernel *kernel = &((const sr_device *)*state)->backend.kernels[SR_OP_BAG_MEAN];
    float own[] = {1, 2, 3}, shared[] = {10, 40}, kept[] = {1, 0.5f, 0}, y[3];
    float d_own[3] = {0}, d_shared[2] = {0}, d_y[] = {6, 8, 1};
    sr_op op = {SR_OP_BAG_MEAN,
                {{own, d_own, 3, 1, 1}, {shared, d_shared, 2, 1, 1}, {kept, NULL, 3, 1, 1}},
                {{y, d_y, 3, 1, 1}},
                .bags = {(int32_t[]){0, 3, 3, 4}, (int32_t[]){0, 1, 0, 1}},
                .scale = 2};
    kernel->forward(&op);
    kernel->backward(&op);
    const float means[] = {41, 1, 80}, own_gradients[] = {6, 4, 0};
    for (int r = 0; r < 3; r++) {
        assert_near(y[r], means[r], 1e-5);
        assert_near(d_own[r], own_gradients[r], 1e-6);
    }
    assert_near(d_shared[0], 8, 1e-6);
    assert_near(d_shared[1], 6, 1e-6);
}

static void a_fetched_row_is_caught_up_as_worked_by_hand(void **state) {
    const sr_device *device = *state;
    float all[] = {0, 2, 0, 6, 0, 4, 0, 8}, few[SR_STATE_BLOCKS]; /* u = 6 / (2 + 1) */
    sr_idling idling = {0.5f, -0.125f, 0.25f, 0.75f, -0.5f, 0.1f, 0.2f};
    device->backend.fetch_rows(NULL, &(sr_row_move){all, few, 2, 1, 1, 1, &(int32_t){1}, &idling,
                                                    .epsilon = 1, .lanes = 1});
    const float expected[] = {1 - 0.25f, 0.6f, 0.8f, 2 + 1.5f - 1};
    for (int block = 0; block < SR_STATE_BLOCKS; block++)
        assert_near(few[block], expected[block], 1e-6);
}

static void negatives_are_distinct_and_uniform(void **state) {
    (void)state;
    enum { TOKENS = 4000, RIVALS = 23 };
    for (int64_t count = 1; count <= RIVALS; count++) {
        int drawn[RIVALS] = {0};
        for (uint32_t key = 0; key < TOKENS; key++) {
            bool taken[RIVALS] = {0};
            for (int64_t i = 0; i < count; i++) {
                int32_t row = sr_negative(key, i, count, RIVALS);
                assert_true(row >= 0 && row < RIVALS && !taken[row]);
                taken[row] = true;
                drawn[row]++;
            }
        }
        double expected = (double)(TOKENS * count) / RIVALS;
        for (int row = 0; row < RIVALS; row++)
            assert_near(drawn[row], expected, 4 * sqrt(expected));
    }
}

static void adamw_matches_values_worked_by_hand(void **state) {
    const sr_device *device = *state;
    _Alignas(SR_ALIGNMENT) float weights[32] = {[0] = 2, [16] = 2}, average[32] = {[0] = 1};
    _Alignas(SR_ALIGNMENT) float first[32] = {[0] = 0.2f}, second[32] = {[0] = 0.2f};
    /* The lanes add up to (3, -4), which clipping makes (0.6, -0.8). */
    _Alignas(SR_ALIGNMENT) float gradients[2 * 48] = {
        [0] = 1, [16] = -4, [32] = 0.5f, [48] = 2, [48 + 32] = 0.25f};
    double loss = 1;
    sr_schedule schedule = {0.1f, 0.5f, 0.96f, 0.75f, 8};
    sr_update update = {32,
                        16,
                        weights,
                        first,
                        second,
                        average,
                        gradients,
                        2,
                        .beta1 = 0.5f,
                        .beta2 = 0.75f,
                        .epsilon = 0.5f,
                        .weight_decay = 0.5f,
                        .clip = 1,
                        .schedule = &schedule,
                        .loss_total = &loss};
    device->backend.update(NULL, &update);
    assert_near(first[0], 0.4, 1e-6);
    assert_near(second[0], 0.24, 1e-6);
    assert_near(weights[0], 2 * 0.95 - 0.1 * 0.8 / (0.5 + 0.5), 1e-6);
    assert_near(average[0], 0.75 + 0.25 * 1.82, 1e-6);
    assert_near(weights[16], 2 + 0.1 * 0.8 / (sqrt(0.16 / 0.96) + 0.5), 1e-6);
    assert_near(loss, 1 + 0.75 * 8, 1e-6);
    for (int i = 0; i < 2 * 48; i++)
        assert_true(gradients[i] == 0);
    gradients[5] = INFINITY;
    device->backend.update(NULL, &update);
    assert_true(isnan(loss));
}

static void time_gaps_fall_in_logarithmic_buckets(void **state) {
    (void)state;
    assert_int_equal(sr_time_bucket(5, 5), 0);
    assert_int_equal(sr_time_bucket(60000, 0), 13);
    assert_int_equal(sr_time_bucket(0, 3600000), 27);
    assert_int_equal(sr_time_bucket(86400007, 7), 37);
    assert_int_equal(sr_time_bucket(INT64_MAX, INT64_MIN), 124);
}

static void dropout_has_its_rate_and_independent_masks(void **state) {
    (void)state;
    enum { TOKENS = 2000, CHANNELS = 64 };
    double dropped = 0, sum = 0, with_channel = 0, with_site = 0, with_token = 0, with_head = 0;
    for (uint32_t token = 0; token < TOKENS; token++)
        for (uint32_t c = 0; c < CHANNELS; c++) {
            uint32_t row = sr_dropout_row(token, 1);
            sum += sr_dropout_factor(row, c, 0.3f);
            if (sr_dropout_factor(row, c, 0.3f) != 0)
                continue;
            dropped++;
            with_channel += sr_dropout_factor(row, c + 1, 0.3f) == 0;
            with_head += sr_dropout_factor(row, c + SR_HEAD_CHANNELS, 0.3f) == 0;
            with_site += sr_dropout_factor(sr_dropout_row(token, 2), c, 0.3f) == 0;
            with_token += sr_dropout_factor(sr_dropout_row(token + 1, 1), c, 0.3f) == 0;
        }
    assert_near(dropped / (TOKENS * CHANNELS), 0.3, 0.005);
    assert_near(sum / (TOKENS * CHANNELS), 1, 0.007);
    assert_near(with_channel / dropped, 0.3, 0.01);
    assert_near(with_head / dropped, 0.3, 0.01);
    assert_near(with_site / dropped, 0.3, 0.01);
    assert_near(with_token / dropped, 0.3, 0.01);
}

static int open_device(void **state, sr_device_kind kind) {
    static sr_device device;
    *state = &device;
    sr_error error;
    return sr_device_open(&device, &(sr_device_settings){kind, 2}, &error);
}

static int open_reference(void **state) {
    return open_device(state, SR_DEVICE_REFERENCE);
}

static int open_cpu(void **state) {
    return open_device(state, SR_DEVICE_CPU);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sinkhorn_converges_to_unit_sums),
        cmocka_unit_test(mlstm_agrees_with_its_recurrent_form),
        cmocka_unit_test(long_sequences_with_extreme_gates_stay_finite),
        cmocka_unit_test(a_detached_gain_counts_as_a_constant),
        cmocka_unit_test(losses_match_values_worked_by_hand),
        cmocka_unit_test(bag_means_match_values_worked_by_hand),
        cmocka_unit_test(a_fetched_row_is_caught_up_as_worked_by_hand),
        cmocka_unit_test(negatives_are_distinct_and_uniform),
        cmocka_unit_test(adamw_matches_values_worked_by_hand),
        cmocka_unit_test(time_gaps_fall_in_logarithmic_buckets),
        cmocka_unit_test(dropout_has_its_rate_and_independent_masks),
    };
    return cmocka_run_group_tests_name("reference", tests, open_reference, NULL) +
           cmocka_run_group_tests_name("cpu", tests, open_cpu, NULL);
}
