/* The softmax loss over the catalogue. For each strip: logits by cuBLAS, one kernel that turns them
 * into the loss and, in place, their own gradient, and two more products. */
#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/strips.cuh"

namespace {

struct loss_plan {
    tensor y, table, total, strip, losses;
    const int32_t *targets;
    const float *weights;
    sr_op_memory memory;

    explicit loss_plan(const sr_op *op)
        : y(op->in[0]), table(op->in[1]), total(op->out[0]), targets(op->batch->targets),
          weights(op->batch->weights) {
        workspace scratch(op->scratch);
        strip = score_strip(scratch, y.rows, table.rows);
        losses = scratch.matrix(y.rows, 1);
        memory = {0, scratch.floats()};
    }
};

/* The sum of exp(logit - largest) over some logits. */
struct partial_softmax {
    float largest, sum;
};

struct softmax_exchange {
    partial_softmax warps[WARPS];
};

/* Far enough below any logit to count for nothing, and finite, so that differences are too. */
constexpr float NOTHING = -3e38f;

DEVICE partial_softmax merge_warp(partial_softmax own) {
    float largest = warp_max(own.largest);
    return {largest, warp_sum(own.sum * __expf(own.largest - largest))};
}

/* Four logits. Those in the padding after the last item may hold anything. */
DEVICE float4 load_logits(const float *row, int item, int items) {
    float4 x = *reinterpret_cast<const float4 *>(row + item);
    return {x.x, item + 1 < items ? x.y : NOTHING, item + 2 < items ? x.z : NOTHING,
            item + 3 < items ? x.w : NOTHING};
}

/* A block for each row of the strip, which holds the picks from `first`. */
__global__ void __launch_bounds__(THREADS)
    softmax_kernel(const __grid_constant__ loss_plan p, int first) {
    float *row = &p.strip(blockIdx.x, 0);
    int pick = first + blockIdx.x, items = p.table.rows, target = p.targets[pick];
    float weight = p.weights[pick], target_logit = row[target];
    partial_softmax own = {NOTHING, 0};
#pragma unroll 4
    for (int item = 4 * threadIdx.x; item < items; item += 4 * THREADS) {
        float4 x = load_logits(row, item, items);
        float raised = fmaxf(fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, x.w)), own.largest);
        float poison = x.x * 0 + x.y * 0 + x.z * 0 + x.w * 0; /* NaN unless all are finite. */
        own.sum = own.sum * __expf(own.largest - raised) + __expf(x.x - raised) +
                  __expf(x.y - raised) + __expf(x.z - raised) + __expf(x.w - raised) + poison;
        own.largest = raised;
    }
    auto &exchange = shared_memory<softmax_exchange>();
    own = merge_warp(own);
    if (lane() == 0)
        exchange.warps[warp()] = own;
    __syncthreads();
    partial_softmax all =
        merge_warp(lane() < WARPS ? exchange.warps[lane()] : partial_softmax{NOTHING, 0});
    if (threadIdx.x == 0)
        p.losses(pick, 0) = weight * (all.largest - target_logit + logf(all.sum));
    if (!p.y.grad && !p.table.grad)
        return;
    float share = weight / all.sum;
#pragma unroll 4
    for (int item = 4 * threadIdx.x; item < items; item += 4 * THREADS) {
        float4 x = load_logits(row, item, items);
        auto gradient = [&](float logit, int offset) {
            return share * __expf(logit - all.largest) - (item + offset == target ? weight : 0);
        };
        *reinterpret_cast<float4 *>(row + item) = {gradient(x.x, 0), gradient(x.y, 1),
                                                   gradient(x.z, 2), gradient(x.w, 3)};
    }
}

void loss_forward(const sr_op *op) {
    loss_plan p(op);
    gpu *g = gpu_of(op);
    for (int first = 0, step = even_rows(p.y.rows, p.strip); first < p.y.rows; first += step) {
        int rows = static_cast<int>(sr_min(step, p.y.rows - first));
        tensor y = p.y.part(first, 0, rows, p.y.cols);
        tensor logits = p.strip.part(0, 0, rows, p.strip.cols);
        multiply(g, logits, product::overwrite, {y}, transposed(p.table), arithmetic_for(op));
        launch(g, {dim3(rows), sizeof(softmax_exchange)}, softmax_kernel, p, first);
        if (y.grad)
            multiply(g, y.gradient(), product::add, {logits}, {p.table}, arithmetic::training);
        if (p.table.grad)
            multiply(g, p.table.gradient(), product::add, transposed(logits), {y},
                     arithmetic::training);
    }
    add_column_sums(g, p.total, p.losses);
}

} // namespace

void add_loss(sr_backend *backend) {
    backend->kernels[SR_OP_CATALOGUE_LOSS] = {loss_forward, nullptr, memory_of<loss_plan>};
}
