/* The small ops that turn parameters into weights for mixing residual streams. Each is one warp. */
#include "kernels/cuda/cells.cuh"

namespace {

void softmax_forward(const sr_op *op) {
    tensor z = op->in[0], p = op->out[0];
    for_each_row(gpu_of(op), 1, [=] __device__(int) {
        float logit = lane() < z.cols ? z(0, lane()) : -INFINITY;
        float weight = expf(logit - warp_max(logit)), total = warp_sum(weight);
        if (lane() < z.cols)
            p(0, lane()) = weight / total;
    });
}

void softmax_backward(const sr_op *op) {
    tensor z = op->in[0], p = op->out[0];
    for_each_row(gpu_of(op), 1, [=] __device__(int) {
        float mean = warp_sum(lane() < z.cols ? p(0, lane()) * p.d(0, lane()) : 0);
        if (lane() < z.cols)
            z.d(0, lane()) += p(0, lane()) * (p.d(0, lane()) - mean);
    });
}

static_assert(SR_MAX_STREAMS * SR_MAX_STREAMS == 2 * WARP, "a lane holds two cells of a matrix");

/* A lane's cells: column lane % 8 of the rows lane / 8 and lane / 8 + 4. Those outside the n x n
 * matrix are 0, and stay so. */
struct cell_pair {
    float cells[2];
};

DEVICE int own_row(int half) {
    return lane() / SR_MAX_STREAMS + half * SR_MAX_STREAMS / 2;
}

DEVICE int own_col() {
    return lane() % SR_MAX_STREAMS;
}

DEVICE bool inside(const tensor &z, int half) {
    return own_row(half) < z.cols && own_col() < z.cols;
}

/* The sum of each cell's line: its row in the even half rounds, and its column in the odd ones. */
DEVICE cell_pair line_sums(cell_pair m, int half_round) {
    if (half_round % 2 == 1) {
        float sum = m.cells[0] + m.cells[1];
        for (int distance = SR_MAX_STREAMS; distance < WARP; distance *= 2)
            sum += __shfl_xor_sync(FULL_MASK, sum, distance);
        return {{sum, sum}};
    }
    for (float &sum : m.cells)
        for (int distance = 1; distance < SR_MAX_STREAMS; distance *= 2)
            sum += __shfl_xor_sync(FULL_MASK, sum, distance);
    return m;
}

struct sinkhorn_plan {
    tensor z, m;
    int half_rounds;
    cell_pair *steps;    /* [half_rounds + 1, WARP] the matrix before each, and after the last. */
    cell_pair *divisors; /* [half_rounds, WARP] */
    sr_op_memory memory;

    explicit sinkhorn_plan(const sr_op *op)
        : z(op->in[0]), m(op->out[0]), half_rounds(2 * static_cast<int>(op->rounds)) {
        workspace saved(op->saved);
        steps = saved.array<cell_pair>((half_rounds + 1) * WARP);
        divisors = saved.array<cell_pair>(half_rounds * WARP);
        memory = {saved.floats(), 0};
    }
};

void sinkhorn_forward(const sr_op *op) {
    sinkhorn_plan p(op);
    for_each_row(gpu_of(op), 1, [=] __device__(int) {
        cell_pair m = {};
        for (int half = 0; half < 2; half++) {
            if (!inside(p.z, half))
                continue;
            float largest = -INFINITY;
            for (int c = 0; c < p.z.cols; c++)
                largest = fmaxf(largest, p.z(own_row(half), c));
            m.cells[half] = expf(p.z(own_row(half), own_col()) - largest);
        }
        p.steps[lane()] = m;
        for (int s = 0; s < p.half_rounds; s++) {
            cell_pair divisor = line_sums(m, s);
            for (int half = 0; half < 2; half++) {
                divisor.cells[half] += 1e-8f;
                m.cells[half] /= divisor.cells[half];
            }
            p.divisors[s * WARP + lane()] = divisor;
            p.steps[(s + 1) * WARP + lane()] = m;
        }
        for (int half = 0; half < 2; half++)
            if (inside(p.z, half))
                p.m(own_row(half), own_col()) = m.cells[half];
    });
}

void sinkhorn_backward(const sr_op *op) {
    sinkhorn_plan p(op);
    for_each_row(gpu_of(op), 1, [=] __device__(int) {
        cell_pair d = {};
        for (int half = 0; half < 2; half++)
            d.cells[half] = inside(p.z, half) ? p.m.d(own_row(half), own_col()) : 0;
        for (int s = p.half_rounds - 1; s >= 0; s--) {
            cell_pair m = p.steps[(s + 1) * WARP + lane()], divisor = p.divisors[s * WARP + lane()];
            cell_pair mean = line_sums({{d.cells[0] * m.cells[0], d.cells[1] * m.cells[1]}}, s);
            for (int half = 0; half < 2; half++)
                if (inside(p.z, half))
                    d.cells[half] = (d.cells[half] - mean.cells[half]) / divisor.cells[half];
        }
        for (int half = 0; half < 2; half++)
            if (inside(p.z, half))
                p.z.d(own_row(half), own_col()) += d.cells[half] * p.steps[lane()].cells[half];
    });
}

} // namespace

void add_mixing(sr_backend *backend) {
    backend->kernels[SR_OP_SOFTMAX] = {softmax_forward, softmax_backward, nullptr};
    backend->kernels[SR_OP_SINKHORN] = {sinkhorn_forward, sinkhorn_backward,
                                        memory_of<sinkhorn_plan>};
}
