/* The optimiser's step: unlike an op, it starts threads. */
#include "kernels/cpu/simd/kernels.h"

/* The blocks are cut into a fixed number of parts, so that the gradient's norm is added up in the
 * same order however many threads there are. */
enum { PARTS = 256, GRAIN = 16 };

static int64_t part_start(const sr_update *update, int part) {
    return update->count / GRAIN * part / PARTS * GRAIN;
}

/* Moves the other lanes' gradients into the first lane's, and returns the sum of their squares. */
static double gather_part(const sr_update *update, int part) {
    float *total = update->gradients;
    int64_t stride = update->count + GRAIN, end = part_start(update, part + 1);
    int lanes = update->lanes;
    vec squares = {0};
    for (int64_t i = part_start(update, part); i < end; i += LANES) {
        vec sum = vec_load(total + i);
        for (int lane = 1; lane < lanes; lane++) {
            sum += vec_load(total + lane * stride + i);
            vec_store(total + lane * stride + i, (vec){0});
        }
        vec_store(total + i, sum);
        squares += sum * sum;
    }
    return vec_sum(squares);
}

static void step_part(const sr_update *update, int part, float scale) {
    const sr_update u = *update;
    const sr_schedule now = *u.schedule;
    float rate = now.learning_rate / now.first_correction, correction = 1 / now.second_correction;
    float decay = 1 - now.learning_rate * u.weight_decay;
    for (int64_t i = part_start(&u, part), end = part_start(&u, part + 1); i < end; i += LANES) {
        vec grad = vec_load(u.gradients + i) * scale;
        vec first = u.beta1 * vec_load(u.first + i) + (1 - u.beta1) * grad;
        vec second = u.beta2 * vec_load(u.second + i) + (1 - u.beta2) * grad * grad;
        vec weight = vec_load(u.weights + i) * (i < u.decayed ? decay : 1);
        weight -= rate * first / (vec_sqrt(second * correction) + u.epsilon);
        vec average = now.average_rate * vec_load(u.average + i) + (1 - now.average_rate) * weight;
        vec_store(u.gradients + i, (vec){0});
        vec_store(u.first + i, first);
        vec_store(u.second + i, second);
        vec_store(u.weights + i, weight);
        vec_store(u.average + i, average);
    }
}

static double norm_of(const double *squares) {
    double sum = 0;
    for (int part = 0; part < PARTS; part++)
        sum += squares[part];
    return sqrt(sum);
}

void sr_simd_update(void *state, const sr_update *update) {
    (void)state;
    double squares[PARTS];
#pragma omp parallel num_threads(update->lanes)
    {
        unsigned mode = flush_denormals();
#pragma omp for schedule(static)
        for (int part = 0; part < PARTS; part++)
            squares[part] = gather_part(update, part);
        double scale = update->clip > 0 ? fmin(1, update->clip / (norm_of(squares) + 1e-6)) : 1;
#pragma omp for schedule(static) nowait
        for (int part = 0; part < PARTS; part++)
            step_part(update, part, (float)scale);
        restore_denormals(mode);
    }
    double loss = 0;
    for (int lane = 0; lane < update->lanes; lane++) {
        float *own = update->gradients + lane * (update->count + GRAIN) + update->count;
        loss += *own;
        *own = 0;
    }
    *update->loss_total += isfinite(norm_of(squares)) ? loss * update->schedule->targets : NAN;
}
