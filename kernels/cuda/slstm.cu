/* The scalar-memory LSTM cell. A block takes one head of one sequence through time, with a thread
 * for each gate of each channel, the state in shared memory, and the recurrent weights in cache. */
#include "kernels/cuda/cells.cuh"

namespace {

enum { INPUT, FORGET, CELL, OUTPUT, GATES };

/* One channel at one step, as the backward needs it: two vector loads. */
struct alignas(16) unit {
    float i, f, z, open;
    float c, n;
    float c_slope, n_slope; /* Of c and n, by the forget gate. */
};

/* Shared memory holds this many rows of dh floats: one for each gate, then the state. */
enum { H = GATES, C, N, MU, SHARED_ROWS };

struct slstm_plan {
    tensor x[GATES], r, h;
    sequences batch;
    int heads, width;
    unit *units;    /* [T, D] */
    tensor before;  /* [T, D] h at the step before. */
    tensor d_gates; /* [T, 4 D] */
    tensor flipped; /* r with each block transposed. */
    tensor d_dense; /* [D, 4 D] the gradient that r would have without its block structure. */
    sr_op_memory memory;

    explicit slstm_plan(const sr_op *op)
        : x{op->in[0], op->in[1], op->in[2], op->in[3]}, r(op->in[GATES]), h(op->out[0]), batch(op),
          heads(h.cols / r.cols), width(r.cols) {
        workspace saved(op->saved), scratch(op->scratch);
        units = saved.array<unit>(int64_t{h.rows} * h.cols);
        before = saved.matrix(h.rows, h.cols);
        d_gates = scratch.matrix(h.rows, GATES * h.cols);
        flipped = scratch.matrix(r.rows, r.cols);
        d_dense = scratch.matrix(h.cols, GATES * h.cols);
        memory = {saved.floats(), scratch.floats()};
    }
    launch_shape shape() const {
        return {dim3(batch.count, heads), sizeof(float) * SHARED_ROWS * width,
                static_cast<unsigned>(sr_min(sr_round_up(GATES * width, WARP), THREADS))};
    }
    DEVICE unit &unit_at(int t, int col) const {
        return units[int64_t{t} * h.cols + col];
    }
    DEVICE float *shared_row(int row) const {
        return &shared_memory<float>() + row * width;
    }
    /* Column `c` of the block's head and one gate of `weights`, dotted with `vector`. */
    DEVICE float recurrent(const tensor &weights, int gate, int c, const float *vector) const {
        int first = gate * h.cols + blockIdx.y * width;
        float sum = 0;
#pragma unroll 8
        for (int a = 0; a < width; a++)
            sum += vector[a] * weights(first + a, c);
        return sum;
    }
};

DEVICE void advance(const slstm_plan &p, int t, int c) {
    float forget = p.shared_row(FORGET)[c], input = p.shared_row(INPUT)[c];
    float remembered = p.shared_row(MU)[c] - softplus(-forget), mu = fmaxf(remembered, input);
    unit u;
    u.i = expf(input - mu);
    u.f = expf(remembered - mu);
    u.z = tanhf(p.shared_row(CELL)[c]);
    u.open = sigmoid(p.shared_row(OUTPUT)[c]);
    float kept_c = u.f * p.shared_row(C)[c], kept_n = u.f * p.shared_row(N)[c];
    u.c = kept_c + u.i * u.z;
    u.n = kept_n + u.i;
    u.c_slope = kept_c * sigmoid(-forget);
    u.n_slope = kept_n * sigmoid(-forget);
    int col = blockIdx.y * p.width + c;
    p.unit_at(t, col) = u;
    p.before(t, col) = p.shared_row(H)[c];
    p.h(t, col) = p.shared_row(H)[c] = u.open * u.c / u.n;
    p.shared_row(C)[c] = u.c;
    p.shared_row(N)[c] = u.n;
    p.shared_row(MU)[c] = mu;
}

__global__ void __launch_bounds__(THREADS)
    slstm_forward_kernel(const __grid_constant__ slstm_plan p) {
    for (int c = threadIdx.x; c < p.width; c += blockDim.x) {
        p.shared_row(H)[c] = p.shared_row(C)[c] = p.shared_row(N)[c] = 0;
        p.shared_row(MU)[c] = -INFINITY;
    }
    for (int t = p.batch.offsets[blockIdx.x], end = p.batch.offsets[blockIdx.x + 1]; t < end; t++) {
        __syncthreads();
        for (int i = threadIdx.x; i < GATES * p.width; i += blockDim.x) {
            int gate = i / p.width, c = i % p.width;
            float input = p.x[gate](t, blockIdx.y * p.width + c);
            p.shared_row(gate)[c] = input + p.recurrent(p.r, gate, c, p.shared_row(H));
        }
        __syncthreads();
        for (int c = threadIdx.x; c < p.width; c += blockDim.x)
            advance(p, t, c);
    }
}

void slstm_forward(const sr_op *op) {
    slstm_plan p(op);
    launch(gpu_of(op), p.shape(), slstm_forward_kernel, p);
}

/* In the backward, the rows after the gates' gradients hold what each gate passes to the h of the
 * step before, and then the gradients of c and n. */
enum { PASSED = GATES, D_C = 2 * GATES, D_N, BACKWARD_ROWS };

DEVICE void retreat(const slstm_plan &p, int t, int c) {
    int col = blockIdx.y * p.width + c;
    unit u = p.unit_at(t, col);
    float d_h = p.h.d(t, col), h = u.open * u.c / u.n;
    for (int gate = 0; gate < GATES; gate++)
        d_h += p.shared_row(PASSED + gate)[c];
    float d_c = p.shared_row(D_C)[c] + d_h * u.open / u.n;
    float d_n = p.shared_row(D_N)[c] - d_h * h / u.n;
    float d_gates[GATES] = {(d_c * u.z + d_n) * u.i, d_c * u.c_slope + d_n * u.n_slope,
                            d_c * u.i * (1 - u.z * u.z), d_h * h * (1 - u.open)};
    for (int gate = 0; gate < GATES; gate++)
        p.d_gates(t, gate * p.h.cols + col) = p.shared_row(gate)[c] = d_gates[gate];
    p.shared_row(D_C)[c] = d_c * u.f;
    p.shared_row(D_N)[c] = d_n * u.f;
}

__global__ void __launch_bounds__(THREADS)
    slstm_backward_kernel(const __grid_constant__ slstm_plan p) {
    for (int c = threadIdx.x; c < p.width; c += blockDim.x)
        for (int row = PASSED; row < BACKWARD_ROWS; row++)
            p.shared_row(row)[c] = 0;
    int start = p.batch.offsets[blockIdx.x];
    for (int t = p.batch.offsets[blockIdx.x + 1] - 1; t >= start; t--) {
        for (int c = threadIdx.x; c < p.width; c += blockDim.x)
            retreat(p, t, c);
        __syncthreads();
        for (int i = threadIdx.x; i < GATES * p.width; i += blockDim.x) {
            int gate = i / p.width, c = i % p.width;
            p.shared_row(PASSED + gate)[c] = p.recurrent(p.flipped, gate, c, p.shared_row(gate));
        }
        __syncthreads();
    }
}

void slstm_backward(const sr_op *op) {
    slstm_plan p(op);
    gpu *g = gpu_of(op);
    if (p.h.rows == 0)
        return;
    for_each_cell(g, p.r.rows, p.r.cols, [=] __device__(int row, int c) {
        p.flipped(row, c) = p.r(row - row % p.width + c, row % p.width);
    });
    launch_shape shape = p.shape();
    shape.shared_bytes = sizeof(float) * BACKWARD_ROWS * p.width;
    launch(g, shape, slstm_backward_kernel, p);
    for_each_cell(g, p.h.rows, p.h.cols, [=] __device__(int t, int c) {
        for (int gate = 0; gate < GATES; gate++)
            p.x[gate].d(t, c) += p.d_gates(t, gate * p.h.cols + c);
    });
    /* One product that is H times too large costs less than 4 H small ones. */
    multiply(g, p.d_dense, product::overwrite, transposed(p.before), {p.d_gates},
             arithmetic::training);
    for_each_cell(g, p.r.rows, p.r.cols, [=] __device__(int row, int c) {
        p.r.d(row, c) += p.d_dense(row % p.h.cols, row - row % p.width + c);
    });
}

} // namespace

void add_slstm(sr_backend *backend) {
    backend->kernels[SR_OP_SLSTM] = {slstm_forward, slstm_backward, memory_of<slstm_plan>};
}
