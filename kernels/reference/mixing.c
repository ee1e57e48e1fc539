/* The small ops that turn parameters into weights for mixing residual streams. */
#include "kernels/reference/kernels.h"

static void softmax_forward(const sr_op *op) {
    const sr_tensor *z = &op->in[0];
    double p[SR_MAX_STREAMS];
    for (int64_t i = 0; i < z->cols; i++)
        p[i] = at(z, 0, i);
    softmax(p, z->cols);
    for (int64_t i = 0; i < z->cols; i++)
        store(&op->out[0], 0, i, p[i]);
}

static void softmax_backward(const sr_op *op) {
    const sr_tensor *z = &op->in[0], *p = &op->out[0];
    double mean = 0;
    for (int64_t i = 0; i < z->cols; i++)
        mean += at(p, 0, i) * gradient(p, 0, i);
    for (int64_t i = 0; i < z->cols; i++)
        add_gradient(z, 0, i, at(p, 0, i) * (gradient(p, 0, i) - mean));
}

typedef struct matrix {
    double cells[SR_MAX_STREAMS][SR_MAX_STREAMS];
} matrix;

/* Cell `i` of a line: a row in the even half rounds, and a column in the odd ones. */
static double *cell(matrix *m, int64_t half_round, int64_t line, int64_t i) {
    return half_round % 2 == 0 ? &m->cells[line][i] : &m->cells[i][line];
}

static double divisor(matrix *m, int64_t half_round, int64_t line, int64_t n) {
    double sum = 1e-8;
    for (int64_t i = 0; i < n; i++)
        sum += *cell(m, half_round, line, i);
    return sum;
}

/* Returns the matrix before each half round, and after the last. */
static matrix *sinkhorn_steps(const sr_op *op) {
    const sr_tensor *z = &op->in[0];
    int64_t n = z->cols;
    matrix *steps = (matrix *)op->scratch;
    for (int64_t r = 0; r < n; r++) {
        double largest = -INFINITY;
        for (int64_t c = 0; c < n; c++)
            largest = fmax(largest, at(z, r, c));
        for (int64_t c = 0; c < n; c++)
            steps[0].cells[r][c] = exp(at(z, r, c) - largest);
    }
    for (int64_t s = 0; s < 2 * op->rounds; s++)
        for (int64_t line = 0; line < n; line++) {
            double sum = divisor(&steps[s], s, line, n);
            for (int64_t i = 0; i < n; i++)
                *cell(&steps[s + 1], s, line, i) = *cell(&steps[s], s, line, i) / sum;
        }
    return steps;
}

static void sinkhorn_forward(const sr_op *op) {
    const sr_tensor *m = &op->out[0];
    const matrix *last = &sinkhorn_steps(op)[2 * op->rounds];
    for (int64_t r = 0; r < m->cols; r++)
        for (int64_t c = 0; c < m->cols; c++)
            store(m, r, c, last->cells[r][c]);
}

static void sinkhorn_backward(const sr_op *op) {
    int64_t n = op->in[0].cols;
    matrix *steps = sinkhorn_steps(op), d = {0};
    for (int64_t r = 0; r < n; r++)
        for (int64_t c = 0; c < n; c++)
            d.cells[r][c] = gradient(&op->out[0], r, c);
    for (int64_t s = 2 * op->rounds - 1; s >= 0; s--)
        for (int64_t line = 0; line < n; line++) {
            double sum = divisor(&steps[s], s, line, n), mean = 0;
            for (int64_t i = 0; i < n; i++)
                mean += *cell(&d, s, line, i) * *cell(&steps[s + 1], s, line, i);
            for (int64_t i = 0; i < n; i++)
                *cell(&d, s, line, i) = (*cell(&d, s, line, i) - mean) / sum;
        }
    for (int64_t r = 0; r < n; r++)
        for (int64_t c = 0; c < n; c++)
            add_gradient(&op->in[0], r, c, d.cells[r][c] * steps[0].cells[r][c]);
}

static sr_op_memory sinkhorn_memory(const sr_op *op) {
    return scratch_doubles((2 * op->rounds + 1) * SR_MAX_STREAMS * SR_MAX_STREAMS);
}

void sr_reference_mixing(sr_backend *backend) {
    backend->kernels[SR_OP_SOFTMAX] = (sr_kernel){softmax_forward, softmax_backward};
    backend->kernels[SR_OP_SINKHORN] =
        (sr_kernel){sinkhorn_forward, sinkhorn_backward, sinkhorn_memory};
}
