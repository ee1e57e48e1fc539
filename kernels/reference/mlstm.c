/* The matrix-memory LSTM cell, in its parallel form. */
#include "kernels/reference/kernels.h"

/* What one head of one token sees. */
typedef struct view {
    int64_t t, head;
    int64_t start, count; /* The visible tokens. */
    int64_t first, width; /* The head's columns. */
    double *decay;        /* [count] exp(G - mu) / sqrt(dh) */
    double *s;            /* [count] */
    double sum, floor, divisor;
} view;

static view look(const sr_op *op, int64_t t, int64_t head) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *input = &op->in[3], *forget = &op->in[4];
    int64_t start = sequence_start(op, t), width = q->cols / op->groups;
    view w = {t, head, start, t + 1 - start, head * width, width, (double *)op->scratch};
    w.s = w.decay + w.count;
    double *g = w.decay, forgotten = 0, mu = -INFINITY;
    for (int64_t j = w.count - 1; j >= 0; j--) {
        g[j] = at(input, start + j, head) + forgotten;
        mu = fmax(mu, g[j]);
        forgotten += log_sigmoid(at(forget, start + j, head));
    }
    for (int64_t j = 0; j < w.count; j++) {
        w.decay[j] = exp(g[j] - mu) / sqrt((double)width);
        w.s[j] = dot(q, t, k, start + j, w.first, width) * w.decay[j];
        w.sum += w.s[j];
    }
    w.floor = exp(-mu);
    w.divisor = fmax(fabs(w.sum), w.floor) + 1e-6;
    return w;
}

static double output(const sr_op *op, const view *w, int64_t c) {
    double sum = 0;
    for (int64_t j = 0; j < w->count; j++)
        sum += w->s[j] * at(&op->in[2], w->start + j, c);
    return sum / w->divisor;
}

static void forward(const sr_op *op) {
    for (int64_t t = 0; t < op->out[0].rows; t++)
        for (int64_t head = 0; head < op->groups; head++) {
            view w = look(op, t, head);
            for (int64_t c = w.first; c < w.first + w.width; c++)
                store(&op->out[0], t, c, output(op, &w, c));
        }
}

static void head_backward(const sr_op *op, const view *w) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *v = &op->in[2];
    const sr_tensor *input = &op->in[3], *forget = &op->in[4], *h = &op->out[0];
    double d_divisor = 0;
    for (int64_t c = w->first; c < w->first + w->width; c++)
        d_divisor -= gradient(h, w->t, c) * output(op, w, c) / w->divisor;
    double d_sum = fabs(w->sum) > w->floor ? d_divisor * copysign(1, w->sum) : 0;
    double d_earlier_g = 0;
    for (int64_t j = 0; j < w->count; j++) {
        int64_t token = w->start + j;
        double d_s = d_sum;
        for (int64_t c = w->first; c < w->first + w->width; c++) {
            d_s += gradient(h, w->t, c) * at(v, token, c) / w->divisor;
            add_gradient(v, token, c, gradient(h, w->t, c) * w->s[j] / w->divisor);
        }
        dot_backward(q, w->t, k, token, w->first, w->width, d_s * w->decay[j]);
        add_gradient(input, token, w->head, d_s * w->s[j]);
        add_gradient(forget, token, w->head, d_earlier_g * sigmoid(-at(forget, token, w->head)));
        d_earlier_g += d_s * w->s[j];
    }
}

static void backward(const sr_op *op) {
    for (int64_t t = 0; t < op->out[0].rows; t++)
        for (int64_t head = 0; head < op->groups; head++) {
            view w = look(op, t, head);
            head_backward(op, &w);
        }
}

static sr_op_memory memory(const sr_op *op) {
    return scratch_doubles(2 * op->batch->size.window);
}

void sr_reference_mlstm(sr_backend *backend) {
    backend->kernels[SR_OP_MLSTM] = (sr_kernel){forward, backward, memory};
}
