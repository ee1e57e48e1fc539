/* The scalar-memory LSTM cell, with exponential gates and recurrent weights. */
#include "kernels/reference/kernels.h"

enum { INPUT, FORGET, CELL, OUTPUT, GATES };

/* One channel at one step. */
typedef struct unit {
    double gates[GATES]; /* Before their activations. */
    double mu, f, i, c, n, h;
    double d_c, d_n, d_h;
} unit;

/* Returns the units [length + 1, D] of a sequence, after a row of zeros for the time before it. */
static unit *unroll(const sr_op *op, int64_t start, int64_t length) {
    const sr_tensor *r = &op->in[GATES];
    int64_t width = op->out[0].cols;
    unit *units = (unit *)op->scratch;
    for (int64_t c = 0; c < width; c++)
        units[c] = (unit){.mu = -INFINITY};
    for (int64_t step = 0; step < length; step++)
        for (int64_t c = 0; c < width; c++) {
            const unit *before = units + step * width;
            int64_t first = c - c % r->cols;
            unit u = {0};
            for (int g = 0; g < GATES; g++) {
                u.gates[g] = at(&op->in[g], start + step, c);
                for (int64_t a = first; a < first + r->cols; a++)
                    u.gates[g] += before[a].h * at(r, g * width + a, c - first);
            }
            double remembered = log_sigmoid(u.gates[FORGET]) + before[c].mu;
            u.mu = fmax(remembered, u.gates[INPUT]);
            u.f = exp(remembered - u.mu);
            u.i = exp(u.gates[INPUT] - u.mu);
            u.c = u.f * before[c].c + u.i * tanh(u.gates[CELL]);
            u.n = u.f * before[c].n + u.i;
            u.h = sigmoid(u.gates[OUTPUT]) * u.c / u.n;
            units[(step + 1) * width + c] = u;
        }
    return units;
}

static void forward(const sr_op *op) {
    const sr_tensor *h = &op->out[0];
    for (int64_t s = 0; s < op->batch->size.sequences; s++) {
        int64_t start = op->batch->offsets[s], length = op->batch->offsets[s + 1] - start;
        const unit *units = unroll(op, start, length);
        for (int64_t step = 0; step < length; step++)
            for (int64_t c = 0; c < h->cols; c++)
                store(h, start + step, c, units[(step + 1) * h->cols + c].h);
    }
}

/* `before` [D] are the units of the step before token `t`; the token's own follow them. */
static void unit_backward(unit *before, const sr_op *op, int64_t t, int64_t c) {
    const sr_tensor *r = &op->in[GATES], *h = &op->out[0];
    const unit *u = &before[h->cols + c];
    double open = sigmoid(u->gates[OUTPUT]), z = tanh(u->gates[CELL]);
    double d_h = u->d_h + gradient(h, t, c);
    double d_c = u->d_c + d_h * open / u->n, d_n = u->d_n - d_h * u->h / u->n;
    double d_gates[GATES] = {
        [INPUT] = (d_c * z + d_n) * u->i,
        [FORGET] = (d_c * before[c].c + d_n * before[c].n) * u->f * sigmoid(-u->gates[FORGET]),
        [CELL] = d_c * u->i * (1 - z * z),
        [OUTPUT] = d_h * u->h * (1 - open),
    };
    before[c].d_c = d_c * u->f;
    before[c].d_n = d_n * u->f;
    int64_t first = c - c % r->cols;
    for (int g = 0; g < GATES; g++) {
        add_gradient(&op->in[g], t, c, d_gates[g]);
        for (int64_t a = first; a < first + r->cols; a++) {
            before[a].d_h += d_gates[g] * at(r, g * h->cols + a, c - first);
            add_gradient(r, g * h->cols + a, c - first, d_gates[g] * before[a].h);
        }
    }
}

static void backward(const sr_op *op) {
    int64_t width = op->out[0].cols;
    for (int64_t s = 0; s < op->batch->size.sequences; s++) {
        int64_t start = op->batch->offsets[s], length = op->batch->offsets[s + 1] - start;
        unit *units = unroll(op, start, length);
        for (int64_t step = length - 1; step >= 0; step--)
            for (int64_t c = 0; c < width; c++)
                unit_backward(units + step * width, op, start + step, c);
    }
}

static sr_op_memory memory(const sr_op *op) {
    int64_t units = (op->batch->size.window + 1) * op->out[0].cols;
    return scratch_doubles(units * (int64_t)(sizeof(unit) / sizeof(double)));
}

void sr_reference_slstm(sr_backend *backend) {
    backend->kernels[SR_OP_SLSTM] = (sr_kernel){forward, backward, memory};
}
