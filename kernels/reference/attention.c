/* Softmax attention over packed sequences, with the moments that precision tracking needs. */
#include "kernels/reference/kernels.h"

/* What one head of one token sees. */
typedef struct view {
    int64_t t, head;
    int64_t start, count; /* The visible tokens. */
    int64_t first, width; /* The head's columns. */
    double *a;            /* [count] the weights before dropout. */
    double n;             /* Their effective number. */
} view;

static view look(const sr_op *op, int64_t t, int64_t head) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *precision = &op->in[3];
    int64_t start = sequence_start(op, t), width = q->cols / op->groups;
    int64_t end = op->causal ? t + 1 : op->batch->offsets[op->batch->owners[t] + 1];
    view w = {t, head, start, end - start, head * width, width, (double *)op->scratch};
    for (int64_t j = 0; j < w.count; j++)
        w.a[j] = dot(q, t, k, start + j, w.first, width) / sqrt((double)width) +
                 log(at_or(precision, start + j, 0, 1));
    softmax(w.a, w.count);
    double squares = 0;
    for (int64_t j = 0; j < w.count; j++)
        squares += square(w.a[j]);
    w.n = 1 / squares;
    return w;
}

static double kept(const sr_op *op, const view *w, int64_t j) {
    return drop(op, w->t, w->head * SR_HEAD_CHANNELS + j);
}

typedef struct moments {
    double mean, variance;
} moments;

static moments weighted_moments(const sr_tensor *v, const view *w, int64_t c) {
    moments m = {0};
    for (int64_t j = 0; j < w->count; j++)
        m.mean += w->a[j] * at(v, w->start + j, c);
    for (int64_t j = 0; j < w->count; j++)
        m.variance += w->a[j] * square(at(v, w->start + j, c) - m.mean);
    return m;
}

static void forward(const sr_op *op) {
    const sr_tensor *v = &op->in[2], *e = &op->out[0], *spread = &op->out[1];
    for (int64_t t = 0; t < e->rows; t++) {
        double prior = 0;
        for (int64_t head = 0; head < op->groups; head++) {
            view w = look(op, t, head);
            double freedom = op->nu + w.n - 1;
            for (int64_t c = w.first; c < w.first + w.width; c++) {
                double sum = 0;
                for (int64_t j = 0; j < w.count; j++)
                    sum += kept(op, &w, j) * w.a[j] * at(v, w.start + j, c);
                store(e, t, c, sum);
                if (present(spread))
                    store(spread, t, c, weighted_moments(v, &w, c).variance / freedom);
            }
            prior += present(spread) ? op->nu * op->s0 / (w.n * freedom) : 0;
        }
        if (present(spread))
            store(&op->out[2], t, 0, prior / (double)op->groups);
    }
}

/* Adds what spread and prior give to the gradients of v and of the weights. */
static void moments_backward(double *d_a, const sr_op *op, const view *w) {
    const sr_tensor *v = &op->in[2], *spread = &op->out[1], *prior = &op->out[2];
    double freedom = op->nu + w->n - 1;
    double d_n = -gradient(prior, w->t, 0) / (double)op->groups * op->nu * op->s0 *
                 (freedom + w->n) / square(w->n * freedom);
    for (int64_t c = w->first; c < w->first + w->width; c++) {
        moments m = weighted_moments(v, w, c);
        double d_variance = gradient(spread, w->t, c) / freedom;
        d_n -= d_variance * m.variance / freedom;
        for (int64_t j = 0; j < w->count; j++) {
            double offset = at(v, w->start + j, c) - m.mean;
            d_a[j] += d_variance * square(offset);
            add_gradient(v, w->start + j, c, d_variance * 2 * w->a[j] * offset);
        }
    }
    for (int64_t j = 0; j < w->count; j++)
        d_a[j] -= d_n * square(w->n) * 2 * w->a[j];
}

static void head_backward(const sr_op *op, const view *w) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *v = &op->in[2], *precision = &op->in[3];
    const sr_tensor *e = &op->out[0];
    double *d_a = w->a + w->count;
    for (int64_t j = 0; j < w->count; j++) {
        d_a[j] = 0;
        for (int64_t c = w->first; c < w->first + w->width; c++) {
            double d_term = gradient(e, w->t, c) * kept(op, w, j);
            d_a[j] += d_term * at(v, w->start + j, c);
            add_gradient(v, w->start + j, c, d_term * w->a[j]);
        }
    }
    if (present(&op->out[1]))
        moments_backward(d_a, op, w);
    double mean = 0;
    for (int64_t j = 0; j < w->count; j++)
        mean += w->a[j] * d_a[j];
    for (int64_t j = 0; j < w->count; j++) {
        double d_logit = w->a[j] * (d_a[j] - mean);
        dot_backward(q, w->t, k, w->start + j, w->first, w->width,
                     d_logit / sqrt((double)w->width));
        add_gradient(precision, w->start + j, 0, d_logit / at_or(precision, w->start + j, 0, 1));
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

void sr_reference_attention(sr_backend *backend) {
    backend->kernels[SR_OP_ATTENTION] = (sr_kernel){forward, backward, memory};
}
