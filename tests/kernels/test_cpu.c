/* What the comparison with the reference does not show about the CPU back end: the choice of an
 * instruction set, accuracy over whole ranges, and the caller's floating-point mode. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/device.h"
#include "tests/support/check.h"
#include "tests/support/op_rig.h"

static sr_backend open_isa(int index) {
    sr_backend backend;
    const char *isa;
    assert_ok(sr_cpu_backend(&backend, &isa, sr_cpu_isa(index), &error));
    assert_string_equal(isa, sr_cpu_isa(index));
    return backend;
}

static void the_environment_chooses_the_instruction_set(void **state) {
    (void)state;
    sr_device device;
    sr_device_settings settings = {SR_DEVICE_CPU, 2};
    setenv("SEQREC_ISA", "portable", 1);
    assert_ok(sr_device_open(&device, &settings, &error));
    assert_string_equal(device.name, "cpu (portable, 2 threads)");
    setenv("SEQREC_ISA", "mmx", 1);
    assert_fails(sr_device_open(&device, &settings, &error), SR_USAGE, "SEQREC_ISA is 'mmx'");
    setenv("SEQREC_ISA", "", 1);
    assert_ok(sr_device_open(&device, &settings, &error));
    assert_non_null(strstr(device.name, sr_cpu_isa(0)));
    sr_device_close(&device);
}

static double exactly(sr_activation activation, double x) {
    if (activation == SR_GELU)
        return x * erfc(-x / sqrt(2)) / 2;
    return (activation == SR_SILU ? x : 1) / (1 + exp(-x));
}

enum { POINTS = 4001 };

static void assert_accurate(const sr_backend *backend, sr_activation activation, double reach) {
    static float x[POINTS], y[POINTS], dx[POINTS], dy[POINTS];
    for (int i = 0; i < POINTS; i++) {
        x[i] = (float)(reach * (2.0 * i / (POINTS - 1) - 1));
        dx[i] = 0;
        dy[i] = 1;
    }
    sr_op op = {SR_OP_BLEND, {{x, dx, 1, POINTS}}, {{y, dy, 1, POINTS}}, .activation = activation};
    backend->kernels[SR_OP_BLEND].forward(&op);
    backend->kernels[SR_OP_BLEND].backward(&op);
    for (int i = 0; i < POINTS; i++) {
        double value = exactly(activation, x[i]), step = 1e-5 * fmax(1, fabsf(x[i]));
        double slope =
            (exactly(activation, x[i] + step) - exactly(activation, x[i] - step)) / (2 * step);
        if (!(fabs(y[i] - value) <= 1e-6 * fmax(1, fabs(value)) && fabs(dx[i] - slope) <= 2e-6))
            fail_msg("activation %d of %g: %.9g and slope %.9g, not %.9g and %.9g", activation,
                     x[i], y[i], dx[i], value, slope);
    }
}

static void activations_are_accurate_near_and_far(void **state) {
    (void)state;
    static const double reaches[] = {1, 10, 200, 1e7, 1e10, 1e30};
    for (int i = 0; sr_cpu_isa(i); i++) {
        sr_backend backend = open_isa(i);
        for (int64_t r = 0; r < SR_COUNT(reaches); r++) {
            assert_accurate(&backend, SR_GELU, reaches[r]);
            assert_accurate(&backend, SR_SILU, reaches[r]);
            assert_accurate(&backend, SR_SIGMOID, reaches[r]);
        }
    }
}

/* The loss of picks that are all (1), when item 20 of the table is `logit` and the rest are 0. */
static float loss_with(const sr_backend *backend, float logit) {
    op_case c = {SR_OP_CATALOGUE_LOSS, &(op_batch){1, 1, 1, {1}}, 1, 33};
    op_rig rig = {0};
    assert_ok(op_rig_open(&rig, &c, backend, NULL, &error));
    op_rig_reset(&rig);
    memset(rig.op.in[1].data, 0, 33 * sizeof(float));
    rig.op.in[1].data[20] = logit;
    rig.op.in[0].data[0] = rig.batch.weights[0] = 1;
    rig.batch.targets[0] = 0;
    rig.op.out[0].data[0] = 0;
    backend->kernels[SR_OP_CATALOGUE_LOSS].forward(&rig.op);
    float loss = rig.op.out[0].data[0];
    op_rig_close(&rig);
    return loss;
}

static void the_loss_takes_any_gap_to_the_target(void **state) {
    (void)state;
    static const float logits[] = {-1e30f, -200, 0, 41, 42, 88, 89, 1e4f, 1e30f};
    for (int i = 0; sr_cpu_isa(i); i++) {
        sr_backend backend = open_isa(i);
        for (int64_t l = 0; l < SR_COUNT(logits); l++) {
            double logit = logits[l], top = fmax(logit, 0);
            double expected = top + log(32 * exp(-top) + exp(logit - top));
            assert_true(fabs(loss_with(&backend, logits[l]) - expected) <= 1e-6 * expected);
        }
        assert_false(isfinite(loss_with(&backend, NAN)));
        assert_false(isfinite(loss_with(&backend, INFINITY)));
        assert_false(isfinite(loss_with(&backend, -INFINITY)));
    }
}

static void the_callers_denormals_survive(void **state) {
    (void)state;
    for (int i = 0; sr_cpu_isa(i); i++) {
        sr_backend backend = open_isa(i);
        assert_accurate(&backend, SR_GELU, 1);
        volatile float least = FLT_MIN;
        assert_true(least / 2 > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_chooses_the_instruction_set),
        cmocka_unit_test(activations_are_accurate_near_and_far),
        cmocka_unit_test(the_loss_takes_any_gap_to_the_target),
        cmocka_unit_test(the_callers_denormals_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
