/* The moves of a step's rows. A thread takes one weight's state, since a move may be a few wide
 * rows or many narrow ones. */
#include "kernels/cuda/cells.cuh"

namespace {

/* A thread's weight. It has none if `few` is null, and its row has index -1 if `all` is. */
struct moved_weight {
    int64_t row;
    float *few, *all;
};

DEVICE moved_weight own_weight(const sr_row_move &move) {
    int64_t at = int64_t{blockIdx.x} * THREADS + threadIdx.x, r = at / move.cols;
    if (r >= move.rows)
        return {r, nullptr, nullptr};
    int64_t row = move.index ? move.index[r] : r;
    return {r, move.few + at, row < 0 ? nullptr : move.all + at + (row - r) * move.cols};
}

DEVICE void catch_up(float (&state)[SR_STATE_BLOCKS], sr_idling idling, float epsilon) {
    float w = state[SR_STATE_WEIGHTS];
    float u = state[SR_STATE_FIRST] / (sqrtf(state[SR_STATE_SECOND]) + epsilon);
    state[SR_STATE_WEIGHTS] = idling.decay * w + idling.drift * u;
    state[SR_STATE_FIRST] *= idling.fading_first;
    state[SR_STATE_SECOND] *= idling.fading_second;
    state[SR_STATE_AVERAGE] =
        idling.kept * state[SR_STATE_AVERAGE] + idling.taken * w + idling.taken_drift * u;
}

__global__ void __launch_bounds__(THREADS) fetch_kernel(const __grid_constant__ sr_row_move move) {
    moved_weight own = own_weight(move);
    float state[SR_STATE_BLOCKS] = {};
    if (own.all) {
        for (int block = 0; block < SR_STATE_BLOCKS; block++)
            state[block] = own.all[block * move.all_count];
        if (move.idling)
            catch_up(state, move.idling[own.row], move.epsilon);
    }
    if (own.few)
        for (int block = 0; block < SR_STATE_BLOCKS; block++)
            own.few[block * move.few_count] = state[block];
}

__global__ void __launch_bounds__(THREADS) return_kernel(const __grid_constant__ sr_row_move move) {
    moved_weight own = own_weight(move);
    if (own.all)
        for (int block = 0; block < SR_STATE_BLOCKS; block++)
            own.all[block * move.all_count] = own.few[block * move.few_count];
}

template <void (*kernel)(sr_row_move)> void move_rows(void *state, const sr_row_move *move) {
    launch(static_cast<gpu *>(state), {dim3(blocks_for(move->rows * move->cols, THREADS))}, kernel,
           *move);
}

} // namespace

void add_row_moves(sr_backend *backend) {
    backend->fetch_rows = move_rows<fetch_kernel>;
    backend->return_rows = move_rows<return_kernel>;
}
