/* HSTU's attention, whose weights do not sum to one, with its sandwich estimate of variance. Below,
 * deviation = sum_j a^2 (v_j - mu)^2, which is taken by expanding the square. */
#include "kernels/cuda/pairs.cuh"

namespace {

/* Warps that count the time bias's gradient, each into bins of its own. */
constexpr int MAX_COUNTERS = 1024;

struct pointwise_plan {
    pair_layout layout;
    tensor q, k, v, precision, position_bias, time_bias, e, spread, prior;
    const int64_t *times, *query_times;
    float nu, s0;
    int window;
    tensor share;    /* [T, 1] 1 / (window * the mean visible precision) */
    tensor mu, tilt; /* [T, D]; tilt = sum_j a^2 (v_j - mu) */
    /* The gradient of a[t,j] is
     *   d_e_t . v_j + 2 a[t,j] (d_deviation_t . v_j^2 + d_cross_t . v_j + d_constant_t). */
    tensor d_e, d_deviation, d_cross; /* [T, D] */
    tensor d_constant, d_precision;   /* [T, H] */
    tensor d_each_value;     /* [T, D] what a query gives each visible v through their mean. */
    tensor d_each_precision; /* [T, 1] likewise. */
    tensor d_z;              /* [T, H * window] by head and distance, where there is a pair. */
    tensor counts;           /* [counters, SR_TIME_BUCKETS] */
    sr_op_memory memory;

    explicit pointwise_plan(const sr_op *op)
        : layout(op, true), q(op->in[0]), k(op->in[1]), v(op->in[2]), precision(op->in[3]),
          position_bias(op->in[4]), time_bias(op->in[5]), e(op->out[0]), spread(op->out[1]),
          prior(op->out[2]), times(op->batch->times), query_times(op->batch->query_times),
          nu(op->nu), s0(op->s0), window(static_cast<int>(op->batch->size.window)) {
        workspace saved(op->saved), scratch(op->scratch);
        share = saved.matrix(e.rows, 1);
        mu = saved.matrix(e.rows, spread.cols);
        tilt = saved.matrix(e.rows, spread.cols);
        d_e = scratch.matrix(e.rows, e.cols);
        d_deviation = scratch.matrix(e.rows, spread.cols);
        d_cross = scratch.matrix(e.rows, spread.cols);
        d_each_value = scratch.matrix(e.rows, spread.cols);
        d_constant = scratch.matrix(e.rows, layout.heads);
        d_precision = scratch.matrix(e.rows, layout.heads);
        d_each_precision = scratch.matrix(e.rows, 1);
        d_z = scratch.matrix(e.rows, int64_t{layout.heads} * window);
        counts = scratch.matrix(sr_min(blocks_for(e.rows, 2), MAX_COUNTERS), time_bias.cols);
        memory = {saved.floats(), scratch.floats()};
    }

    /* Single precision settles all gaps but those at a bucket's edge. */
    DEVICE int bucket(int t, int j) const {
        float seconds = static_cast<float>(fabs(static_cast<double>(query_times[t]) -
                                                static_cast<double>(times[j]))) *
                        1e-3f;
        if (seconds < 1.25f)
            return 0;
        float place = logf(seconds) * static_cast<float>(1 / SR_TIME_BUCKET_WIDTH);
        if (fabsf(place - rintf(place)) < 1e-3f)
            return sr_time_bucket(query_times[t], times[j]);
        return min(static_cast<int>(place), SR_TIME_BUCKETS - 1);
    }
    DEVICE activated activation(float dot, int t, int j) const {
        float bias = time_bias.present() ? time_bias(0, bucket(t, j)) : 0;
        return silu(dot + position_bias(0, t - j) + bias);
    }
    DEVICE int visible(int t) const {
        return t + 1 - layout.batch.start(t);
    }
    DEVICE float d_bias(int t, int distance) const {
        float sum = 0;
        for (int head = 0; head < layout.heads; head++)
            sum += d_z(t, head * window + distance);
        return sum;
    }
};

/* Leaves the deviation in `spread`, since its scale depends on all the heads. */
__global__ void __launch_bounds__(THREADS)
    pointwise_forward_kernel(const __grid_constant__ pointwise_plan p) {
    sweep<QUERIES> s(p.layout);
    quad precisions = {}, squares = {}, e = {}, values = {}, first = {}, second = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        quad dots = s.dots(p.q, p.k, tile), a = {}, a_squared = {}, ones = {};
        FOR_OWNED(i) {
            if (!s.paired(i, tile))
                continue;
            float precision = p.precision.at_or(s.key(i, tile), 0, 1);
            a[i] = p.activation(dots[i], s.token(i), s.key(i, tile)).value * precision;
            a_squared[i] = a[i] * a[i];
            ones[i] = 1;
            precisions[i] += precision;
            squares[i] += a_squared[i];
        }
        s.mix(e, a, p.v, tile);
        if (p.spread.present()) {
            s.mix(values, ones, p.v, tile);
            s.mix(first, a_squared, p.v, tile);
            s.mix(second, a_squared, p.v, tile, SQUARED);
        }
    }
    FOR_OWNED(i) {
        int t = s.token(i), m = s.high[i] - s.low[i];
        float share = m / (warp_sum(precisions[i]) * p.window), weight = warp_sum(squares[i]);
        if (s.leads(i) && s.head == 0)
            p.share(t, 0) = share;
        if (s.writes(i))
            p.e(t, s.channel) = e[i] * share;
        if (s.writes(i) && p.spread.present()) {
            float mu = values[i] / m, tilt = first[i] - mu * weight;
            float deviation = second[i] - mu * first[i] - mu * tilt;
            p.mu(t, s.channel) = mu;
            p.tilt(t, s.channel) = tilt * share * share;
            p.spread(t, s.channel) = (deviation < 0 ? 0 : deviation) * share * share;
        }
    }
}

/* Of one token's e over all its channels. */
struct spread_scale {
    float mean, inverse_variance;
    float factor; /* spread = factor * deviation */

    DEVICE spread_scale(const pointwise_plan &p, int t) {
        float sum = 0, squares = 0;
        for (int c = lane(); c < p.e.cols; c += WARP)
            sum += p.e(t, c);
        mean = warp_sum(sum) / p.e.cols;
        for (int c = lane(); c < p.e.cols; c += WARP)
            squares += square(p.e(t, c) - mean);
        inverse_variance = 1 / (warp_sum(squares) / p.e.cols + 1e-6f);
        factor = p.visible(t) / (p.nu + p.visible(t) - 1) * inverse_variance;
    }
};

void pointwise_forward(const sr_op *op) {
    pointwise_plan p(op);
    launch(gpu_of(op), p.layout.shape(), pointwise_forward_kernel, p);
    if (!p.spread.present())
        return;
    for_each_row(gpu_of(op), p.e.rows, [=] __device__(int t) {
        spread_scale scale(p, t);
        for (int c = lane(); c < p.e.cols; c += WARP)
            p.spread(t, c) *= scale.factor;
        if (lane() == 0)
            p.prior(t, 0) = p.nu * p.s0 / (p.visible(t) * (p.nu + p.visible(t) - 1));
    });
}

/* What a query's pairs have in common, from the outputs alone. */
DEVICE void prepare_query(const pointwise_plan &p, int t) {
    spread_scale scale(p, t);
    float along_spread = 0, along_e = 0;
    for (int c = lane(); c < p.spread.cols; c += WARP)
        along_spread += p.spread.d(t, c) * p.spread(t, c);
    along_spread = warp_sum(along_spread);
    float d_variance = -along_spread * scale.inverse_variance;
    for (int head = 0; head < p.layout.heads; head++) {
        float d_constant = 0;
        for (int c = head * p.layout.width + lane(); c < (head + 1) * p.layout.width; c += WARP) {
            float d_e = p.e.d(t, c) + d_variance * 2 * (p.e(t, c) - scale.mean) / p.e.cols;
            along_e += d_e * p.e(t, c);
            p.d_e(t, c) = d_e;
            if (!p.spread.present())
                continue;
            float d_deviation = p.spread.d(t, c) * scale.factor, mu = p.mu(t, c);
            d_constant += d_deviation * mu * mu;
            p.d_each_value(t, c) = -2 * d_deviation * p.tilt(t, c) / p.visible(t);
            p.d_deviation(t, c) = d_deviation;
            p.d_cross(t, c) = -2 * d_deviation * mu;
        }
        d_constant = warp_sum(d_constant);
        if (lane() == 0)
            p.d_constant(t, head) = d_constant;
    }
    float d_log_share = warp_sum(along_e) + 2 * along_spread;
    if (lane() == 0)
        p.d_each_precision(t, 0) = -d_log_share * p.share(t, 0) * p.window / p.visible(t);
}

struct pointwise_pairs {
    quad a, d_z, d_log_a;
};

template <side OWN>
DEVICE pointwise_pairs differentiate(const pointwise_plan &p, const sweep<OWN> &s, int tile) {
    quad dots = s.dots(p.q, p.k, tile), through_e = s.dots(p.d_e, p.v, tile);
    quad through_second = {}, through_cross = {};
    if (p.spread.present()) {
        through_second = s.dots(p.d_deviation, p.v, tile, SQUARED);
        through_cross = s.dots(p.d_cross, p.v, tile);
    }
    pointwise_pairs pairs = {};
    FOR_OWNED(i) {
        if (!s.paired(i, tile))
            continue;
        int t = s.query(i, tile), j = s.key(i, tile);
        activated f = p.activation(dots[i], t, j);
        float share = p.share(t, 0) * p.precision.at_or(j, 0, 1), a = f.value * share;
        float d_a =
            through_e[i] + 2 * a * (through_second[i] + through_cross[i] + p.d_constant(t, s.head));
        pairs.a[i] = a;
        pairs.d_z[i] = d_a * share * f.slope;
        pairs.d_log_a[i] = d_a * a;
    }
    return pairs;
}

DEVICE void queries_backward(const pointwise_plan &p) {
    sweep<QUERIES> s(p.layout);
    quad d_q = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        quad d_z = differentiate(p, s, tile).d_z;
        s.mix(d_q, d_z, p.k, tile);
        FOR_OWNED(i) {
            if (s.paired(i, tile) && blockIdx.z == 0)
                p.d_z(s.token(i), s.head * p.window + s.token(i) - s.key(i, tile)) = d_z[i];
        }
    }
    FOR_OWNED(i) {
        if (s.writes(i))
            p.q.d(s.token(i), s.channel) += d_q[i];
    }
}

DEVICE void keys_backward(const pointwise_plan &p) {
    sweep<KEYS> s(p.layout);
    quad d_k = {}, d_v = {}, d_v_squared = {}, d_precision = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        pointwise_pairs pairs = differentiate(p, s, tile);
        quad a_squared = {}, ones = {};
        FOR_OWNED(i) {
            if (!s.paired(i, tile))
                continue;
            a_squared[i] = square(pairs.a[i]);
            ones[i] = 1;
            d_precision[i] += pairs.d_log_a[i] / p.precision.at_or(s.token(i), 0, 1) +
                              (s.head == 0 ? p.d_each_precision(s.query(i, tile), 0) : 0);
        }
        s.mix(d_k, pairs.d_z, p.q, tile);
        s.mix(d_v, pairs.a, p.d_e, tile);
        if (p.spread.present()) {
            s.mix(d_v, a_squared, p.d_cross, tile);
            s.mix(d_v, ones, p.d_each_value, tile);
            s.mix(d_v_squared, a_squared, p.d_deviation, tile);
        }
    }
    FOR_OWNED(i) {
        int j = s.token(i);
        float sum = warp_sum(d_precision[i]);
        if (s.leads(i))
            p.d_precision(j, s.head) = sum;
        if (s.writes(i)) {
            p.k.d(j, s.channel) += d_k[i];
            p.v.d(j, s.channel) += d_v[i] + 2 * p.v(j, s.channel) * d_v_squared[i];
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    pointwise_backward_kernel(const __grid_constant__ pointwise_plan p) {
    queries_backward(p);
    keys_backward(p);
}

/* A bin for each lane takes the place of atomics. */
struct lane_bins {
    float bins[SR_TIME_BUCKETS][WARP + 1];
};

__global__ void __launch_bounds__(WARP) count_kernel(const __grid_constant__ pointwise_plan p) {
    auto &bins = shared_memory<lane_bins>().bins;
    for (int bucket = 0; bucket < SR_TIME_BUCKETS; bucket++)
        bins[bucket][lane()] = 0;
    for (int t = blockIdx.x; t < p.e.rows; t += gridDim.x)
        for (int distance = lane(), m = p.visible(t); distance < m; distance += WARP)
            bins[p.bucket(t, t - distance)][lane()] += p.d_bias(t, distance);
    __syncthreads();
    for (int bucket = lane(); bucket < SR_TIME_BUCKETS; bucket += WARP) {
        float sum = 0;
        for (int other = 0; other < WARP; other++)
            sum += bins[bucket][other];
        p.counts(blockIdx.x, bucket) = sum;
    }
}

void pointwise_backward(const sr_op *op) {
    pointwise_plan p(op);
    gpu *g = gpu_of(op);
    for_each_row(g, p.e.rows, [=] __device__(int t) { prepare_query(p, t); });
    launch(g, p.layout.shape(), pointwise_backward_kernel, p);
    tensor position_bias = p.position_bias;
    sum_columns<1>(
        g, p.e.rows, p.window,
        [=] __device__(int t, int distance, float *sums) {
            if (distance < p.visible(t))
                sums[0] += p.d_bias(t, distance);
        },
        [=] __device__(int distance, const float *sums) {
            position_bias.d(0, distance) += sums[0];
        });
    if (p.time_bias.present()) {
        launch(g, {dim3(p.counts.rows), sizeof(lane_bins), WARP}, count_kernel, p);
        add_column_sums(g, p.time_bias.gradient(), p.counts);
    }
    if (p.precision.present())
        add_over_heads(g, p.precision, p.d_precision);
}

} // namespace

void add_pointwise_attention(sr_backend *backend) {
    backend->kernels[SR_OP_POINTWISE_ATTENTION] = {pointwise_forward, pointwise_backward,
                                                   memory_of<pointwise_plan>};
}
