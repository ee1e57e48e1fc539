/* SR_OP_CONVOLUTION and SR_OP_SCAN: each channel alone, along its sequence. */
#include "kernels/cpu/simd/kernels.h"

/* How many of the convolution's taps fall within the token's sequence. */
static int64_t taps_at(const sr_op *op, int64_t t) {
    return sr_min(op->in[1].rows, position_of(op->batch, t) + 1);
}

static void convolution_forward(const sr_op *op) {
    const sr_tensor x = op->in[0], w = op->in[1];
    const float *bias = op->in[2].data, *newest = data_row(&w, w.rows - 1);
    for (int64_t t = 0; t < x.rows; t++) {
        int64_t taps = taps_at(op, t);
        const float *row = data_row(&x, t);
        float *y = data_row(&op->out[0], t);
        for (int64_t c = 0, left = x.cols; left > 0; c += LANES, left -= LANES) {
            vec sum = vec_get(bias + c, left);
            for (int64_t back = 0; back < taps; back++)
                sum += vec_get(newest - back * w.stride + c, left) *
                       vec_get(row - back * x.stride + c, left);
            vec_put(y + c, sum, left);
        }
    }
}

static void convolution_backward(const sr_op *op) {
    const sr_tensor x = op->in[0], w = op->in[1];
    for (int64_t t = 0; t < x.rows; t++) {
        const float *dy = grad_row(&op->out[0], t);
        add_scaled(op->in[2].grad, dy, 1, x.cols);
        for (int64_t back = 0, taps = taps_at(op, t); back < taps; back++) {
            const float *row = data_row(&x, t - back), *tap = data_row(&w, w.rows - 1 - back);
            float *drow = grad_row(&x, t - back), *dtap = grad_row(&w, w.rows - 1 - back);
            for (int64_t c = 0, left = x.cols; left > 0; c += LANES, left -= LANES) {
                vec grad = vec_get(dy + c, left);
                vec_add_to(drow + c, grad * vec_get(tap + c, left), left);
                vec_add_to(dtap + c, grad * vec_get(row + c, left), left);
            }
        }
    }
}

const sr_kernel sr_simd_convolution = {convolution_forward, convolution_backward, NULL};

/* The scan takes one vector of channels through all the tokens, with its parameters and sums in
 * registers. `saved` holds the states in that order. */
typedef struct scan_parameters {
    vec decay, b, c, d;
} scan_parameters;

SR_INLINE scan_parameters parameters_at(const sr_op *op, int64_t c, int64_t left) {
    return (scan_parameters){vec_sigmoid(vec_get(op->in[1].data + c, left)),
                             vec_get(op->in[2].data + c, left), vec_get(op->in[3].data + c, left),
                             vec_get(op->in[4].data + c, left)};
}

/* A mask rather than a branch, which short sequences would make unpredictable. */
SR_INLINE ivec continues(const sr_batch *batch, int64_t t) {
    return (ivec){0} - (position_of(batch, t) > 0);
}

static void scan_forward(const sr_op *op) {
    const sr_tensor u = op->in[0], y = op->out[0];
    for (int64_t c = 0, left = u.cols; left > 0; c += LANES, left -= LANES) {
        scan_parameters p = parameters_at(op, c, left);
        float *states = op->saved + c * u.rows;
        vec state = {0};
        for (int64_t t = 0; t < u.rows; t++) {
            vec input = vec_get(data_row(&u, t) + c, left);
            state = p.decay * vec_where(continues(op->batch, t), state) + p.b * input;
            vec_store(states + t * LANES, state);
            vec_put(data_row(&y, t) + c, p.c * state + p.d * input, left);
        }
    }
}

static void scan_backward(const sr_op *op) {
    const sr_tensor u = op->in[0], y = op->out[0];
    for (int64_t c = 0, left = u.cols; left > 0; c += LANES, left -= LANES) {
        scan_parameters p = parameters_at(op, c, left), sums = {0};
        const float *states = op->saved + c * u.rows;
        vec later = {0}; /* The gradient of the next state, if that continues this one. */
        for (int64_t t = u.rows - 1; t >= 0; t--) {
            vec input = vec_get(data_row(&u, t) + c, left), state = vec_load(states + t * LANES);
            vec grad = vec_get(grad_row(&y, t) + c, left), dstate = p.c * grad + p.decay * later;
            vec_add_to(grad_row(&u, t) + c, p.d * grad + p.b * dstate, left);
            sums.decay += later * state;
            sums.b += dstate * input;
            sums.c += grad * state;
            sums.d += grad * input;
            later = vec_where(continues(op->batch, t), dstate);
        }
        vec_add_to(op->in[1].grad + c, sums.decay * p.decay * (1 - p.decay), left);
        vec_add_to(op->in[2].grad + c, sums.b, left);
        vec_add_to(op->in[3].grad + c, sums.c, left);
        vec_add_to(op->in[4].grad + c, sums.d, left);
    }
}

static sr_op_memory scan_memory(const sr_op *op) {
    return (sr_op_memory){.saved = op->in[0].rows * padded(op->in[0].cols)};
}

const sr_kernel sr_simd_scan = {scan_forward, scan_backward, scan_memory};
