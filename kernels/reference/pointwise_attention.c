/* HSTU's attention, whose weights do not sum to one, with its sandwich estimate of variance. */
#include "kernels/reference/kernels.h"

/* What one token sees. */
typedef struct view {
    int64_t t, start, m; /* The m tokens from `start` are visible. */
    int64_t width;       /* Of a head. */
    double mean_precision;
    double *z, *a;     /* [H, m] */
    double *e, *mu;    /* [D] */
    double *deviation; /* [D] sum_j a^2 (v_j - mu)^2 */
    double e_mean, e_variance;
} view;

static int bucket(const sr_op *op, int64_t t, int64_t j) {
    return sr_time_bucket(op->batch->query_times[t], op->batch->times[j]);
}

/* What SiLU(z) of visible token `j` is multiplied by. */
static double share(const sr_op *op, const view *w, int64_t j) {
    return at_or(&op->in[3], w->start + j, 0, 1) / w->mean_precision /
           (double)op->batch->size.window;
}

static void weigh(view *w, const sr_op *op) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *precision = &op->in[3];
    const sr_tensor *position_bias = &op->in[4], *time_bias = &op->in[5];
    for (int64_t j = 0; j < w->m; j++)
        w->mean_precision += at_or(precision, w->start + j, 0, 1) / (double)w->m;
    for (int64_t j = 0; j < w->m; j++) {
        double bias = at(position_bias, 0, w->m - 1 - j);
        if (present(time_bias))
            bias += at(time_bias, 0, bucket(op, w->t, w->start + j));
        for (int64_t head = 0; head < op->groups; head++) {
            double z = dot(q, w->t, k, w->start + j, head * w->width, w->width) + bias;
            w->z[head * w->m + j] = z;
            w->a[head * w->m + j] = silu(z) * share(op, w, j);
        }
    }
}

static view look(const sr_op *op, int64_t t) {
    const sr_tensor *v = &op->in[2];
    int64_t start = sequence_start(op, t);
    view w = {.t = t, .start = start, .m = t + 1 - start, .width = v->cols / op->groups};
    w.z = (double *)op->scratch;
    w.a = w.z + op->groups * w.m;
    w.e = w.a + op->groups * w.m;
    w.mu = w.e + v->cols;
    w.deviation = w.mu + v->cols;
    weigh(&w, op);
    for (int64_t c = 0; c < v->cols; c++) {
        const double *a = w.a + c / w.width * w.m;
        w.e[c] = w.mu[c] = w.deviation[c] = 0;
        for (int64_t j = 0; j < w.m; j++) {
            w.e[c] += a[j] * at(v, start + j, c);
            w.mu[c] += at(v, start + j, c) / (double)w.m;
        }
        for (int64_t j = 0; j < w.m; j++)
            w.deviation[c] += square(a[j] * (at(v, start + j, c) - w.mu[c]));
        w.e_mean += w.e[c] / (double)v->cols;
    }
    for (int64_t c = 0; c < v->cols; c++)
        w.e_variance += square(w.e[c] - w.e_mean) / (double)v->cols;
    return w;
}

/* spread = this * deviation */
static double spread_scale(const sr_op *op, const view *w) {
    double m = (double)w->m;
    return present(&op->out[1]) ? m / (op->nu + m - 1) / (w->e_variance + 1e-6) : 0;
}

static void forward(const sr_op *op) {
    const sr_tensor *e = &op->out[0], *spread = &op->out[1], *prior = &op->out[2];
    for (int64_t t = 0; t < e->rows; t++) {
        view w = look(op, t);
        for (int64_t c = 0; c < e->cols; c++)
            store(e, t, c, w.e[c]);
        if (!present(spread))
            continue;
        for (int64_t c = 0; c < e->cols; c++)
            store(spread, t, c, spread_scale(op, &w) * w.deviation[c]);
        store(prior, t, 0, op->nu * op->s0 / ((double)w.m * (op->nu + (double)w.m - 1)));
    }
}

/* Adds to the gradient of v, and sets that of the weights [H, m]. */
static void values_backward(double *d_a, const sr_op *op, const view *w) {
    const sr_tensor *v = &op->in[2], *e = &op->out[0], *spread = &op->out[1];
    double scale = spread_scale(op, w), d_variance = 0;
    for (int64_t c = 0; c < v->cols; c++)
        d_variance -= gradient(spread, w->t, c) * scale * w->deviation[c] / (w->e_variance + 1e-6);
    for (int64_t i = 0; i < op->groups * w->m; i++)
        d_a[i] = 0;
    for (int64_t c = 0; c < v->cols; c++) {
        double d_e =
            gradient(e, w->t, c) + d_variance * 2 * (w->e[c] - w->e_mean) / (double)v->cols;
        double d_deviation = gradient(spread, w->t, c) * scale, d_mu = 0;
        for (int64_t j = 0; j < w->m; j++) {
            int64_t i = c / w->width * w->m + j;
            double value = at(v, w->start + j, c), offset = value - w->mu[c];
            double d_offset = d_deviation * 2 * square(w->a[i]) * offset;
            d_a[i] += d_e * value + d_deviation * 2 * w->a[i] * square(offset);
            d_mu -= d_offset;
            add_gradient(v, w->start + j, c, d_e * w->a[i] + d_offset);
        }
        for (int64_t j = 0; j < w->m; j++)
            add_gradient(v, w->start + j, c, d_mu / (double)w->m);
    }
}

static void weights_backward(const sr_op *op, const view *w, const double *d_a) {
    const sr_tensor *q = &op->in[0], *k = &op->in[1], *precision = &op->in[3];
    const sr_tensor *position_bias = &op->in[4], *time_bias = &op->in[5];
    double d_mean_precision = 0;
    for (int64_t j = 0; j < w->m; j++) {
        double d_bias = 0, d_log_share = 0;
        for (int64_t head = 0; head < op->groups; head++) {
            int64_t i = head * w->m + j;
            double d_z = d_a[i] * share(op, w, j) * silu_slope(w->z[i]);
            dot_backward(q, w->t, k, w->start + j, head * w->width, w->width, d_z);
            d_bias += d_z;
            d_log_share += d_a[i] * w->a[i];
        }
        add_gradient(position_bias, 0, w->m - 1 - j, d_bias);
        if (present(time_bias))
            add_gradient(time_bias, 0, bucket(op, w->t, w->start + j), d_bias);
        add_gradient(precision, w->start + j, 0,
                     d_log_share / at_or(precision, w->start + j, 0, 1));
        d_mean_precision -= d_log_share / w->mean_precision;
    }
    for (int64_t j = 0; j < w->m; j++)
        add_gradient(precision, w->start + j, 0, d_mean_precision / (double)w->m);
}

static void backward(const sr_op *op) {
    for (int64_t t = 0; t < op->out[0].rows; t++) {
        view w = look(op, t);
        double *d_a = w.deviation + op->out[0].cols;
        values_backward(d_a, op, &w);
        weights_backward(op, &w, d_a);
    }
}

static sr_op_memory memory(const sr_op *op) {
    return scratch_doubles(3 * (op->groups * op->batch->size.window + op->out[0].cols));
}

void sr_reference_pointwise_attention(sr_backend *backend) {
    backend->kernels[SR_OP_POINTWISE_ATTENTION] = (sr_kernel){forward, backward, memory};
}
