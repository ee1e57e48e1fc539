/* The optimiser step. */
#include <string.h>

#include "kernels/reference/kernels.h"

static double sum_of_lanes(const sr_update *u, int64_t i) {
    double sum = 0;
    for (int lane = 0; lane < u->lanes; lane++)
        sum += u->gradients[lane * (u->count + 16) + i];
    return sum;
}

static void update(void *state, const sr_update *u) {
    (void)state;
    const sr_schedule *schedule = u->schedule;
    double squares = 0;
    for (int64_t i = 0; i < u->count; i++)
        squares += square(sum_of_lanes(u, i));
    double shrink = u->clip > 0 ? fmin(1, u->clip / (sqrt(squares) + 1e-6)) : 1;
    double rate = schedule->learning_rate, keep = schedule->average_rate;
    for (int64_t i = 0; i < u->count; i++) {
        double g = sum_of_lanes(u, i) * shrink, w = u->weights[i];
        double first = (double)u->beta1 * u->first[i] + (1.0 - u->beta1) * g;
        double second = (double)u->beta2 * u->second[i] + (1.0 - u->beta2) * g * g;
        if (i < u->decayed)
            w *= 1 - rate * u->weight_decay;
        w -= rate * (first / schedule->first_correction) /
             (sqrt(second / schedule->second_correction) + u->epsilon);
        u->first[i] = (float)first;
        u->second[i] = (float)second;
        u->weights[i] = (float)w;
        u->average[i] = (float)(keep * u->average[i] + (1 - keep) * w);
    }
    *u->loss_total += isfinite(squares) ? sum_of_lanes(u, u->count) * schedule->targets : NAN;
    memset(u->gradients, 0, (size_t)(u->lanes * (u->count + 16)) * sizeof(float));
}

void sr_reference_update(sr_backend *backend) {
    backend->update = update;
}
