/* The matrix-memory LSTM cell, in its parallel form. With F the running sum of ln sigmoid(forget),
 * G[t,j] - mu_t = level_j - peak_t, where level = input - F and peak is its running maximum. F
 * grows with the sequence, so these two are kept in double precision. */
#include "kernels/cuda/pairs.cuh"

namespace {

struct mlstm_plan {
    pair_layout layout;
    tensor q, k, v, input, forget, h;
    float scale;
    double *levels, *peaks; /* [H, T] */
    tensor floor, sum;      /* [T, H] exp(-mu), and sum_j S */
    tensor inverse, d_sum;  /* [T, H] 1 / the divisor, and the gradient of `sum` */
    tensor d_peak, d_level; /* [T, H] the gradient of G, summed over the keys and the queries. */
    sr_op_memory memory;

    explicit mlstm_plan(const sr_op *op)
        : layout(op, true), q(op->in[0]), k(op->in[1]), v(op->in[2]), input(op->in[3]),
          forget(op->in[4]), h(op->out[0]), scale(1 / sqrtf(static_cast<float>(layout.width))) {
        workspace saved(op->saved), scratch(op->scratch);
        levels = saved.array<double>(int64_t{h.rows} * layout.heads);
        peaks = saved.array<double>(int64_t{h.rows} * layout.heads);
        floor = saved.matrix(h.rows, layout.heads);
        sum = saved.matrix(h.rows, layout.heads);
        inverse = saved.matrix(h.rows, layout.heads);
        d_sum = scratch.matrix(h.rows, layout.heads);
        d_peak = scratch.matrix(h.rows, layout.heads);
        d_level = scratch.matrix(h.rows, layout.heads);
        memory = {saved.floats(), scratch.floats()};
    }
    DEVICE int64_t place(int t, int head) const {
        return int64_t{head} * h.rows + t;
    }
    DEVICE float decay(int t, int j, int head) const {
        return scale * expf(static_cast<float>(levels[place(j, head)] - peaks[place(t, head)]));
    }
};

/* Combines each lane's value with those of the lanes before it, and with `carry`, which becomes the
 * last lane's result. */
template <typename Combine> DEVICE double warp_scan(double x, double &carry, Combine combine) {
    for (int distance = 1; distance < WARP; distance *= 2) {
        double earlier = __shfl_up_sync(FULL_MASK, x, distance);
        x = lane() >= distance ? combine(x, earlier) : x;
    }
    x = combine(x, carry);
    carry = __shfl_sync(FULL_MASK, x, WARP - 1);
    return x;
}

DEVICE double running_sum(double x, double &carry) {
    return warp_scan(x, carry, [](double a, double b) { return a + b; });
}

DEVICE void scan_gates(const mlstm_plan &p, int sequence, int head) {
    int end = p.layout.batch.offsets[sequence + 1];
    double total = 0, highest = -INFINITY;
    for (int first = p.layout.batch.offsets[sequence]; first < end; first += WARP) {
        int t = first + lane();
        double forgotten = running_sum(t < end ? -softplus(-p.forget(t, head)) : 0, total);
        double level = t < end ? p.input(t, head) - forgotten : -INFINITY;
        double peak = warp_scan(level, highest, [](double a, double b) { return fmax(a, b); });
        if (t < end) {
            p.levels[p.place(t, head)] = level;
            p.peaks[p.place(t, head)] = peak;
            p.floor(t, head) = expf(-static_cast<float>(forgotten + peak));
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    mlstm_forward_kernel(const __grid_constant__ mlstm_plan p) {
    sweep<QUERIES> s(p.layout);
    quad total = {}, h = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        quad scores = s.dots(p.q, p.k, tile);
        FOR_OWNED(i) {
            scores[i] =
                s.paired(i, tile) ? scores[i] * p.decay(s.token(i), s.key(i, tile), s.head) : 0;
            total[i] += scores[i];
        }
        s.mix(h, scores, p.v, tile);
    }
    FOR_OWNED(i) {
        int t = s.token(i);
        float sum = warp_sum(total[i]);
        if (!s.writes(i))
            continue;
        float inverse = 1 / (fmaxf(fabsf(sum), p.floor(t, s.head)) + 1e-6f);
        p.h(t, s.channel) = h[i] * inverse;
        if (s.leads(i)) {
            p.sum(t, s.head) = sum;
            p.inverse(t, s.head) = inverse;
        }
    }
}

void mlstm_forward(const sr_op *op) {
    mlstm_plan p(op);
    for_each_row(gpu_of(op), p.layout.batch.count * p.layout.heads, [=] __device__(int run) {
        scan_gates(p, run / p.layout.heads, run % p.layout.heads);
    });
    launch(gpu_of(op), p.layout.shape(), mlstm_forward_kernel, p);
}

DEVICE void prepare_query(const mlstm_plan &p, int t, int head) {
    float along_h = 0, sum = p.sum(t, head);
    for (int c = head * p.layout.width + lane(); c < (head + 1) * p.layout.width; c += WARP)
        along_h += p.h.d(t, c) * p.h(t, c);
    float d_divisor = -warp_sum(along_h) * p.inverse(t, head);
    if (lane() == 0)
        p.d_sum(t, head) = fabsf(sum) > p.floor(t, head) ? d_divisor * copysignf(1, sum) : 0;
}

/* As queries the tokens get the gradient of q, and as keys those of k and v. */
template <side OWN> DEVICE void sweep_backward(const mlstm_plan &p) {
    sweep<OWN> s(p.layout);
    quad d_own = {}, d_v = {}, d_g = {};
    for (int tile = s.begin; tile < s.end; tile += TILE) {
        quad dots = s.dots(p.q, p.k, tile), through_h = s.dots(p.h.gradient(), p.v, tile);
        quad weights = {}, d_dots = {};
        FOR_OWNED(i) {
            if (!s.paired(i, tile))
                continue;
            int t = s.query(i, tile);
            float decay = p.decay(t, s.key(i, tile), s.head), inverse = p.inverse(t, s.head);
            weights[i] = dots[i] * decay * inverse;
            d_dots[i] = (through_h[i] * inverse + p.d_sum(t, s.head)) * decay;
            d_g[i] += d_dots[i] * dots[i];
        }
        s.mix(d_own, d_dots, OWN == QUERIES ? p.k : p.q, tile);
        if (OWN == KEYS)
            s.mix(d_v, weights, p.h.gradient(), tile);
    }
    FOR_OWNED(i) {
        float sum = warp_sum(d_g[i]);
        if (s.leads(i))
            (OWN == QUERIES ? p.d_peak : p.d_level)(s.token(i), s.head) = sum;
        if (s.writes(i))
            (OWN == QUERIES ? p.q : p.k).d(s.token(i), s.channel) += d_own[i];
        if (s.writes(i) && OWN == KEYS)
            p.v.d(s.token(i), s.channel) += d_v[i];
    }
}

__global__ void __launch_bounds__(THREADS)
    mlstm_backward_kernel(const __grid_constant__ mlstm_plan p) {
    sweep_backward<QUERIES>(p);
    sweep_backward<KEYS>(p);
}

/* A forget gate counts in the pairs that straddle it: those whose query is at or after it, less
 * those whose key is too. None straddles a sequence's first token. */
DEVICE void gates_backward(const mlstm_plan &p, int sequence, int head) {
    int start = p.layout.batch.offsets[sequence];
    double total = 0;
    for (int last = p.layout.batch.offsets[sequence + 1] - 1; last >= start; last -= WARP) {
        int t = last - lane();
        double step = t >= start ? double{p.d_peak(t, head)} - p.d_level(t, head) : 0;
        float straddling = static_cast<float>(running_sum(step, total));
        if (t >= start)
            p.input.d(t, head) += p.d_level(t, head);
        if (t > start)
            p.forget.d(t, head) += straddling * sigmoid(-p.forget(t, head));
    }
}

void mlstm_backward(const sr_op *op) {
    mlstm_plan p(op);
    gpu *g = gpu_of(op);
    int heads = p.layout.heads;
    for_each_row(g, p.h.rows * heads,
                 [=] __device__(int query) { prepare_query(p, query / heads, query % heads); });
    launch(g, p.layout.shape(), mlstm_backward_kernel, p);
    for_each_row(g, p.layout.batch.count * heads,
                 [=] __device__(int run) { gates_backward(p, run / heads, run % heads); });
}

} // namespace

void add_mlstm(sr_backend *backend) {
    backend->kernels[SR_OP_MLSTM] = {mlstm_forward, mlstm_backward, memory_of<mlstm_plan>};
}
