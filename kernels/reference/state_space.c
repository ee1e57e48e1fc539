/* Causal filters that treat each channel alone: a short convolution, and a diagonal scan. */
#include "kernels/reference/kernels.h"

static void convolution_forward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *w = &op->in[1], *bias = &op->in[2], *y = &op->out[0];
    for (int64_t t = 0; t < y->rows; t++) {
        int64_t oldest = t - (w->rows - 1);
        for (int64_t c = 0; c < y->cols; c++) {
            double sum = at(bias, 0, c);
            for (int64_t j = sr_max(oldest, sequence_start(op, t)); j <= t; j++)
                sum += at(w, j - oldest, c) * at(x, j, c);
            store(y, t, c, sum);
        }
    }
}

static void convolution_backward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *w = &op->in[1], *bias = &op->in[2], *y = &op->out[0];
    for (int64_t t = 0; t < y->rows; t++) {
        int64_t oldest = t - (w->rows - 1);
        for (int64_t c = 0; c < y->cols; c++) {
            add_gradient(bias, 0, c, gradient(y, t, c));
            for (int64_t j = sr_max(oldest, sequence_start(op, t)); j <= t; j++)
                dot_backward(w, j - oldest, x, j, c, 1, gradient(y, t, c));
        }
    }
}

/* Returns one channel's state at every token. */
static const double *scan_states(const sr_op *op, int64_t col) {
    const sr_tensor *u = &op->in[0], *a = &op->in[1], *b = &op->in[2];
    double *s = (double *)op->scratch, decay = sigmoid(at(a, 0, col));
    for (int64_t t = 0; t < op->out[0].rows; t++) {
        double before = t > sequence_start(op, t) ? s[t - 1] : 0;
        s[t] = decay * before + at(b, 0, col) * at(u, t, col);
    }
    return s;
}

static void scan_forward(const sr_op *op) {
    const sr_tensor *u = &op->in[0], *c = &op->in[3], *d = &op->in[4], *y = &op->out[0];
    for (int64_t col = 0; col < y->cols; col++) {
        const double *s = scan_states(op, col);
        for (int64_t t = 0; t < y->rows; t++)
            store(y, t, col, at(c, 0, col) * s[t] + at(d, 0, col) * at(u, t, col));
    }
}

static void scan_backward(const sr_op *op) {
    const sr_tensor *u = &op->in[0], *a = &op->in[1], *b = &op->in[2], *c = &op->in[3];
    const sr_tensor *d = &op->in[4], *y = &op->out[0];
    for (int64_t col = 0; col < y->cols; col++) {
        const double *s = scan_states(op, col);
        double decay = sigmoid(at(a, 0, col)), d_s = 0, d_decay = 0;
        for (int64_t t = y->rows - 1; t >= 0; t--) {
            double d_y = gradient(y, t, col);
            d_s += d_y * at(c, 0, col);
            add_gradient(c, 0, col, d_y * s[t]);
            dot_backward(d, 0, u, t, col, 1, d_y);
            dot_backward(b, 0, u, t, col, 1, d_s);
            bool first = t == sequence_start(op, t);
            d_decay += first ? 0 : d_s * s[t - 1];
            d_s = first ? 0 : d_s * decay;
        }
        add_gradient(a, 0, col, d_decay * decay * sigmoid(-at(a, 0, col)));
    }
}

static sr_op_memory scan_memory(const sr_op *op) {
    return scratch_doubles(op->out[0].rows);
}

void sr_reference_state_space(sr_backend *backend) {
    backend->kernels[SR_OP_CONVOLUTION] = (sr_kernel){convolution_forward, convolution_backward};
    backend->kernels[SR_OP_SCAN] = (sr_kernel){scan_forward, scan_backward, scan_memory};
}
