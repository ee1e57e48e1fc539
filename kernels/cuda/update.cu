/* The optimiser step in two launches: the gradient's norm by parts, and then everything else. */
#include <assert.h>

#include "kernels/cuda/cells.cuh"

namespace {

constexpr int MAX_BLOCKS = 1024;

struct norm_exchange {
    double warps[WARPS];
};

/* Gives every thread the block's sum. */
DEVICE double block_sum(double own) {
    auto &exchange = shared_memory<norm_exchange>();
    own = warp_sum(own);
    if (lane() == 0)
        exchange.warps[warp()] = own;
    __syncthreads();
    double sum = 0;
    for (double part : exchange.warps)
        sum += part;
    return sum;
}

DEVICE int64_t first_weight() {
    return int64_t{blockIdx.x} * THREADS + threadIdx.x;
}

__global__ void __launch_bounds__(THREADS) squares_kernel(sr_update u, double *parts) {
    double squares = 0;
#pragma unroll 4
    for (int64_t i = first_weight(); i < u.count; i += gridDim.x * THREADS)
        squares += double{u.gradients[i]} * u.gradients[i];
    squares = block_sum(squares);
    if (threadIdx.x == 0)
        parts[blockIdx.x] = squares;
}

/* Every block adds the parts up again, in the same order, which saves a launch. */
__global__ void __launch_bounds__(THREADS) adamw_kernel(sr_update u, const double *parts) {
    double squares = 0;
    for (unsigned part = threadIdx.x; part < gridDim.x; part += THREADS)
        squares += parts[part];
    squares = block_sum(squares);
    sr_schedule s = *u.schedule;
    if (first_weight() == 0) {
        *u.loss_total += squares < INFINITY ? double{u.gradients[u.count]} * s.targets : NAN;
        u.gradients[u.count] = 0;
    }
    float shrink = u.clip > 0 ? static_cast<float>(fmin(1.0, u.clip / (sqrt(squares) + 1e-6))) : 1;
    for (int64_t i = first_weight(); i < u.count; i += gridDim.x * THREADS) {
        float g = u.gradients[i] * shrink, w = u.weights[i], average = u.average[i];
        float first = u.beta1 * u.first[i] + (1 - u.beta1) * g;
        float second = u.beta2 * u.second[i] + (1 - u.beta2) * g * g;
        w *= i < u.decayed ? 1 - s.learning_rate * u.weight_decay : 1;
        w -= s.learning_rate * (first / s.first_correction) /
             (sqrtf(second / s.second_correction) + u.epsilon);
        u.gradients[i] = 0;
        u.first[i] = first;
        u.second[i] = second;
        u.weights[i] = w;
        u.average[i] = s.average_rate * average + (1 - s.average_rate) * w;
    }
}

void update(void *state, const sr_update *u) {
    assert(u->lanes == 1);
    gpu *g = static_cast<gpu *>(state);
    double *parts = reinterpret_cast<double *>(g->partials);
    int64_t blocks = sr_min(sr_max(blocks_for(u->count, 2 * THREADS), 1), MAX_BLOCKS);
    launch_shape shape = {dim3(static_cast<unsigned>(blocks)), sizeof(norm_exchange)};
    launch(g, shape, squares_kernel, *u, parts);
    launch(g, shape, adamw_kernel, *u, parts);
}

} // namespace

void add_update(sr_backend *backend) {
    backend->update = update;
}
