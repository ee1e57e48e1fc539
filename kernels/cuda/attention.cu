/* Softmax attention over packed sequences, with the moments that precision tracking needs. The
 * forward takes the softmax online, tile by tile; the backward computes the weights again. */
#include "kernels/cuda/pairs.cuh"

void add_over_heads(gpu *g, tensor precision, tensor by_head) {
    for_each_cell(g, by_head.rows, 1, [=] __device__(int t, int) {
        float sum = 0;
        for (int head = 0; head < by_head.cols; head++)
            sum += by_head(t, head);
        precision.d(t, 0) += sum;
    });
}

namespace {

struct attention_plan {
    pair_layout layout;
    tensor q, k, v, precision, e, spread, prior;
    dropout drop;
    float scale, nu, s0;
    tensor log_total, n; /* [T, H] of the softmax. */
    tensor mean;         /* [T, D] a v, before dropout. */
    /* The gradient of a[t,j] before dropout is
     *   d_second_t . v_j^2 + d_mean_t . v_j + 2 a[t,j] d_squares_t,
     * and `expected` is the mean of its whole gradient under a. */
    tensor d_second, d_mean;                 /* [T, D] */
    tensor d_squares, expected, d_precision; /* [T, H] */
    sr_op_memory memory;

    explicit attention_plan(const sr_op *op)
        : layout(op, op->causal), q(op->in[0]), k(op->in[1]), v(op->in[2]), precision(op->in[3]),
          e(op->out[0]), spread(op->out[1]), prior(op->out[2]), drop(op),
          scale(1 / sqrtf(static_cast<float>(layout.width))), nu(op->nu), s0(op->s0) {
        workspace saved(op->saved), scratch(op->scratch);
        log_total = saved.matrix(e.rows, layout.heads);
        n = saved.matrix(e.rows, layout.heads);
        mean = saved.matrix(e.rows, spread.cols);
        d_second = scratch.matrix(e.rows, spread.cols);
        d_mean = scratch.matrix(e.rows, spread.cols);
        d_squares = scratch.matrix(e.rows, layout.heads);
        expected = scratch.matrix(e.rows, layout.heads);
        d_precision = scratch.matrix(e.rows, layout.heads);
        memory = {saved.floats(), scratch.floats()};
    }
    DEVICE float logit(float dot, int j) const {
        return dot * scale + (precision.present() ? logf(precision(j, 0)) : 0);
    }
    DEVICE float kept(int t, int j, int head) const {
        return drop.keys ? drop(t, head * SR_HEAD_CHANNELS + j - layout.batch.start(t)) : 1;
    }
};

__global__ void __launch_bounds__(THREADS)
    attention_forward_kernel(const __grid_constant__ attention_plan p) {
    sweep<QUERIES> s(p.layout);
    quad largest = {{-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
    quad total = {}, squares = {}, e = {}, mean = {}, second = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        quad dots = s.dots(p.q, p.k, tile), a, dropped;
        FOR_OWNED(i) {
            bool paired = s.paired(i, tile);
            float logit = paired ? p.logit(dots[i], s.key(i, tile)) : -INFINITY;
            float raised = fmaxf(largest[i], warp_max(logit));
            float fade = raised > largest[i] ? expf(largest[i] - raised) : 1;
            largest[i] = raised;
            a[i] = paired ? expf(logit - raised) : 0;
            dropped[i] = paired ? a[i] * p.kept(s.token(i), s.key(i, tile), s.head) : 0;
            total[i] = total[i] * fade + a[i];
            squares[i] = squares[i] * fade * fade + a[i] * a[i];
            e[i] *= fade;
            mean[i] *= fade;
            second[i] *= fade;
        }
        s.mix(e, dropped, p.v, tile);
        if (p.spread.present()) {
            s.mix(mean, a, p.v, tile);
            s.mix(second, a, p.v, tile, SQUARED);
        }
    }
    FOR_OWNED(i) {
        int t = s.token(i);
        float sum = warp_sum(total[i]), n = sum * sum / warp_sum(squares[i]);
        if (s.leads(i)) {
            p.log_total(t, s.head) = largest[i] + logf(sum);
            p.n(t, s.head) = n;
        }
        if (s.writes(i))
            p.e(t, s.channel) = e[i] / sum;
        if (s.writes(i) && p.spread.present()) {
            float variance = second[i] / sum - square(mean[i] / sum);
            p.mean(t, s.channel) = mean[i] / sum;
            p.spread(t, s.channel) = (variance < 0 ? 0 : variance) / (p.nu + n - 1);
        }
    }
}

void attention_forward(const sr_op *op) {
    attention_plan p(op);
    launch(gpu_of(op), p.layout.shape(), attention_forward_kernel, p);
    if (!p.prior.present())
        return;
    for_each_cell(gpu_of(op), p.e.rows, 1, [=] __device__(int t, int) {
        float sum = 0;
        for (int head = 0; head < p.layout.heads; head++)
            sum += p.nu * p.s0 / (p.n(t, head) * (p.nu + p.n(t, head) - 1));
        p.prior(t, 0) = sum / p.layout.heads;
    });
}

/* What a query's pairs have in common, from the outputs alone. */
DEVICE void prepare_query(const attention_plan &p, int t, int head) {
    float n = p.n(t, head), freedom = p.nu + n - 1, expected = 0, d_n = 0, d_squares = 0;
    for (int c = head * p.layout.width + lane(); c < (head + 1) * p.layout.width; c += WARP) {
        expected += p.e.d(t, c) * p.e(t, c);
        if (!p.spread.present())
            continue;
        float d_variance = p.spread.d(t, c) / freedom, mean = p.mean(t, c), spread = p.spread(t, c);
        expected += d_variance * (spread * freedom - mean * mean);
        d_n -= d_variance * spread;
        p.d_second(t, c) = d_variance;
        p.d_mean(t, c) = -2 * d_variance * mean;
    }
    expected = warp_sum(expected);
    if (p.spread.present()) {
        d_n = warp_sum(d_n) -
              p.prior.d(t, 0) / p.layout.heads * p.nu * p.s0 * (freedom + n) / square(n * freedom);
        d_squares = -d_n * n * n;
    }
    if (lane() == 0) {
        p.d_squares(t, head) = d_squares;
        p.expected(t, head) = expected + 2 * d_squares / n;
    }
}

struct attention_pairs {
    quad a, dropped, d_logit;
};

template <side OWN>
DEVICE attention_pairs differentiate(const attention_plan &p, const sweep<OWN> &s, int tile) {
    quad dots = s.dots(p.q, p.k, tile), d_dropped = s.dots(p.e.gradient(), p.v, tile);
    quad through_second = {}, through_mean = {};
    if (p.spread.present()) {
        through_second = s.dots(p.d_second, p.v, tile, SQUARED);
        through_mean = s.dots(p.d_mean, p.v, tile);
    }
    attention_pairs pairs = {};
    FOR_OWNED(i) {
        if (!s.paired(i, tile))
            continue;
        int t = s.query(i, tile), j = s.key(i, tile);
        float a = expf(p.logit(dots[i], j) - p.log_total(t, s.head)), kept = p.kept(t, j, s.head);
        float d_a = kept * d_dropped[i] + through_second[i] + through_mean[i] +
                    2 * a * p.d_squares(t, s.head);
        pairs.a[i] = a;
        pairs.dropped[i] = a * kept;
        pairs.d_logit[i] = a * (d_a - p.expected(t, s.head));
    }
    return pairs;
}

DEVICE void queries_backward(const attention_plan &p) {
    sweep<QUERIES> s(p.layout);
    quad d_q = {};
    for (int tile = s.begin; tile < s.end; tile += TILE)
        s.mix(d_q, differentiate(p, s, tile).d_logit, p.k, tile);
    FOR_OWNED(i) {
        if (s.writes(i))
            p.q.d(s.token(i), s.channel) += d_q[i] * p.scale;
    }
}

DEVICE void keys_backward(const attention_plan &p) {
    sweep<KEYS> s(p.layout);
    quad d_k = {}, d_v = {}, d_v_squared = {}, d_log_precision = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        attention_pairs pairs = differentiate(p, s, tile);
        s.mix(d_k, pairs.d_logit, p.q, tile);
        s.mix(d_v, pairs.dropped, p.e.gradient(), tile);
        if (p.spread.present()) {
            s.mix(d_v, pairs.a, p.d_mean, tile);
            s.mix(d_v_squared, pairs.a, p.d_second, tile);
        }
        FOR_OWNED(i) {
            d_log_precision[i] += pairs.d_logit[i];
        }
    }
    FOR_OWNED(i) {
        int j = s.token(i);
        float sum = p.precision.present() ? warp_sum(d_log_precision[i]) : 0;
        if (s.leads(i) && p.precision.present())
            p.d_precision(j, s.head) = sum / p.precision(j, 0);
        if (s.writes(i)) {
            p.k.d(j, s.channel) += d_k[i] * p.scale;
            p.v.d(j, s.channel) += d_v[i] + 2 * p.v(j, s.channel) * d_v_squared[i];
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    attention_backward_kernel(const __grid_constant__ attention_plan p) {
    queries_backward(p);
    keys_backward(p);
}

void attention_backward(const sr_op *op) {
    attention_plan p(op);
    gpu *g = gpu_of(op);
    for_each_row(g, p.e.rows * p.layout.heads, [=] __device__(int query) {
        prepare_query(p, query / p.layout.heads, query % p.layout.heads);
    });
    launch(g, p.layout.shape(), attention_backward_kernel, p);
    if (p.precision.present())
        add_over_heads(g, p.precision, p.d_precision);
}

} // namespace

void add_attention(sr_backend *backend) {
    backend->kernels[SR_OP_ATTENTION] = {attention_forward, attention_backward,
                                         memory_of<attention_plan>};
}
