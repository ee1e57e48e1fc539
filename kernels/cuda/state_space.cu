/* Causal filters that treat each channel alone: a short convolution, and a diagonal scan. */
#include "kernels/cuda/cells.cuh"

namespace {

struct convolution_plan {
    tensor x, w, bias, y;
    sequences batch;

    explicit convolution_plan(const sr_op *op)
        : x(op->in[0]), w(op->in[1]), bias(op->in[2]), y(op->out[0]), batch(op) {
    }
};

void convolution_forward(const sr_op *op) {
    convolution_plan p(op);
    for_each_cell(gpu_of(op), p.y.rows, p.y.cols, [=] __device__(int t, int c) {
        int oldest = t - (p.w.rows - 1);
        float sum = p.bias(0, c);
        for (int j = max(oldest, p.batch.start(t)); j <= t; j++)
            sum += p.w(j - oldest, c) * p.x(j, c);
        p.y(t, c) = sum;
    });
}

void convolution_backward(const sr_op *op) {
    convolution_plan p(op);
    gpu *g = gpu_of(op);
    for_each_cell(g, p.y.rows, p.y.cols, [=] __device__(int j, int c) {
        int end = min(j + p.w.rows, p.batch.end(j));
        float sum = 0;
        for (int t = j; t < end; t++)
            sum += p.w(p.w.rows - 1 - (t - j), c) * p.y.d(t, c);
        p.x.d(j, c) += sum;
    });
    /* A column for each weight, with the bias as one more tap. */
    sum_columns<1>(
        g, p.y.rows, (p.w.rows + 1) * p.y.cols,
        [=] __device__(int t, int weight, float *sums) {
            int tap = weight / p.y.cols, c = weight % p.y.cols, j = t - (p.w.rows - 1) + tap;
            if (tap == p.w.rows)
                sums[0] += p.y.d(t, c);
            else if (j >= p.batch.start(t))
                sums[0] += p.y.d(t, c) * p.x(j, c);
        },
        [=] __device__(int weight, const float *sums) {
            int tap = weight / p.y.cols, c = weight % p.y.cols;
            (tap == p.w.rows ? p.bias.d(0, c) : p.w.d(tap, c)) += sums[0];
        });
}

struct scan_plan {
    tensor u, a, b, c, d, y, s, d_s;
    sequences batch;
    sr_op_memory memory;

    explicit scan_plan(const sr_op *op)
        : u(op->in[0]), a(op->in[1]), b(op->in[2]), c(op->in[3]), d(op->in[4]), y(op->out[0]),
          batch(op) {
        workspace saved(op->saved), scratch(op->scratch);
        s = saved.matrix(y.rows, y.cols);
        d_s = scratch.matrix(y.rows, y.cols);
        memory = {saved.floats(), scratch.floats()};
    }
};

/* Calls emit(t, input, state) for `length` tokens from `first`, where the state decays and takes in
 * `gain` times the input. Loads go ahead in bursts, so that a step does not wait for memory. */
template <typename Emit>
DEVICE void recur(const tensor &inputs, int col, int first, int direction, int length, float decay,
                  float gain, Emit emit) {
    constexpr int BURST = 8;
    float state = 0;
    for (int step = 0; step < length; step += BURST) {
        float burst[BURST];
#pragma unroll
        for (int i = 0; i < BURST; i++)
            burst[i] = step + i < length ? inputs(first + direction * (step + i), col) : 0;
#pragma unroll
        for (int i = 0; i < BURST; i++) {
            state = decay * state + gain * burst[i];
            if (step + i < length)
                emit(first + direction * (step + i), burst[i], state);
        }
    }
}

void scan_forward(const sr_op *op) {
    scan_plan p(op);
    for_each_cell(gpu_of(op), p.batch.count, p.y.cols, [=] __device__(int sequence, int col) {
        int start = p.batch.offsets[sequence], length = p.batch.offsets[sequence + 1] - start;
        float c = p.c(0, col), d = p.d(0, col);
        recur(p.u, col, start, 1, length, sigmoid(p.a(0, col)), p.b(0, col),
              [&](int t, float u, float s) {
                  p.s(t, col) = s;
                  p.y(t, col) = c * s + d * u;
              });
    });
}

void scan_backward(const sr_op *op) {
    scan_plan p(op);
    for_each_cell(gpu_of(op), p.batch.count, p.y.cols, [=] __device__(int sequence, int col) {
        int end = p.batch.offsets[sequence + 1], length = end - p.batch.offsets[sequence];
        recur(p.y.gradient(), col, end - 1, -1, length, sigmoid(p.a(0, col)), p.c(0, col),
              [&](int t, float, float d_s) { p.d_s(t, col) = d_s; });
    });
    sum_columns<4>(
        gpu_of(op), p.y.rows, p.y.cols,
        [=] __device__(int t, int col, float *sums) {
            float d_y = p.y.d(t, col), d_s = p.d_s(t, col), u = p.u(t, col);
            sums[0] += t > p.batch.start(t) ? d_s * p.s(t - 1, col) : 0;
            sums[1] += d_s * u;
            sums[2] += d_y * p.s(t, col);
            sums[3] += d_y * u;
            p.u.d(t, col) += d_s * p.b(0, col) + d_y * p.d(0, col);
        },
        [=] __device__(int col, const float *sums) {
            p.a.d(0, col) += sums[0] * sigmoid(p.a(0, col)) * sigmoid(-p.a(0, col));
            p.b.d(0, col) += sums[1];
            p.c.d(0, col) += sums[2];
            p.d.d(0, col) += sums[3];
        });
}

} // namespace

void add_state_space(sr_backend *backend) {
    backend->kernels[SR_OP_CONVOLUTION] = {convolution_forward, convolution_backward, nullptr};
    backend->kernels[SR_OP_SCAN] = {scan_forward, scan_backward, memory_of<scan_plan>};
}
