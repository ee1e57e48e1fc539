/* The optimiser step, and the moves of the rows that it uses. */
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

static void catch_up(double state[SR_STATE_BLOCKS], const sr_idling *idling, double epsilon) {
    double w = state[SR_STATE_WEIGHTS];
    double u = state[SR_STATE_FIRST] / (sqrt(state[SR_STATE_SECOND]) + epsilon);
    state[SR_STATE_WEIGHTS] = idling->decay * w + idling->drift * u;
    state[SR_STATE_FIRST] *= idling->fading_first;
    state[SR_STATE_SECOND] *= idling->fading_second;
    state[SR_STATE_AVERAGE] =
        idling->kept * state[SR_STATE_AVERAGE] + idling->taken * w + idling->taken_drift * u;
}

static void fetch_rows(void *state, const sr_row_move *move) {
    (void)state;
    for (int64_t r = 0; r < move->rows; r++)
        for (int64_t c = 0; c < move->cols; c++) {
            int64_t row = move->index ? move->index[r] : r;
            double values[SR_STATE_BLOCKS] = {0};
            for (int block = 0; row >= 0 && block < SR_STATE_BLOCKS; block++)
                values[block] = move->all[block * move->all_count + row * move->cols + c];
            if (row >= 0 && move->idling)
                catch_up(values, &move->idling[r], move->epsilon);
            for (int block = 0; block < SR_STATE_BLOCKS; block++)
                move->few[block * move->few_count + r * move->cols + c] = (float)values[block];
        }
}

static void return_rows(void *state, const sr_row_move *move) {
    (void)state;
    for (int64_t r = 0; r < move->rows; r++) {
        int64_t row = move->index ? move->index[r] : r;
        for (int block = 0; row >= 0 && block < SR_STATE_BLOCKS; block++)
            memcpy(move->all + block * move->all_count + row * move->cols,
                   move->few + block * move->few_count + r * move->cols,
                   (size_t)move->cols * sizeof(float));
    }
}

void sr_reference_update(sr_backend *backend) {
    backend->update = update;
    backend->fetch_rows = fetch_rows;
    backend->return_rows = return_rows;
}
