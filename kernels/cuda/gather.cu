/* Table look-ups. Many rows may add to one row of the table's gradient. They do so in 64-bit fixed
 * point, where atomic additions give the same sum in any order, at a cost that follows the batch
 * and not the table. */
#include "kernels/cuda/cells.cuh"

namespace {

struct gather_plan {
    tensor table, base, y;
    const int32_t *index;
    double range;             /* What the largest gradient becomes, so that no sum can overflow. */
    unsigned *largest;        /* Its bits, which order as magnitudes do. NaN counts as infinite. */
    unsigned long long *sums; /* [R, D], used at the rows that are leaders. */
    int *leaders;             /* [N] for each table row in the batch, any one row that reads it. */
    int64_t zeroed_bytes;
    sr_op_memory memory;

    explicit gather_plan(const sr_op *op)
        : table(op->in[0]), base(op->in[1]), y(op->out[0]), index(sr_op_index(op)),
          range(0x1p62 / (y.rows + 1.0)) {
        workspace scratch(op->scratch);
        largest = scratch.array<unsigned>(1);
        sums = scratch.array<unsigned long long>(int64_t{y.rows} * y.cols);
        zeroed_bytes = scratch.arena.used;
        leaders = scratch.array<int>(table.rows);
        memory = {0, scratch.floats()};
    }
    DEVICE unsigned long long &sum(int row, int col) const {
        return sums[int64_t{row} * y.cols + col];
    }
};

void gather_forward(const sr_op *op) {
    gather_plan p(op);
    for_each_cell(gpu_of(op), p.y.rows, p.y.cols, [=] __device__(int r, int c) {
        p.y(r, c) = p.base.at_or(r, c, 0) + p.table(p.index[r], c);
    });
}

void gather_backward(const sr_op *op) {
    gather_plan p(op);
    gpu *g = gpu_of(op);
    clear(g, p.largest, p.zeroed_bytes);
    for_each_row(g, p.y.rows, [=] __device__(int r) {
        float largest = 0;
        for (int c = lane(); c < p.y.cols; c += WARP) {
            float d_y = p.y.d(r, c);
            p.base.add_gradient(r, c, d_y);
            largest = fmaxf(largest, d_y == d_y ? fabsf(d_y) : INFINITY);
        }
        unsigned bits = __float_as_uint(warp_max(largest));
        if (lane() != 0)
            return;
        atomicExch(&p.leaders[p.index[r]], r);
        if (bits > __ldcg(p.largest))
            atomicMax(p.largest, bits);
    });
    for_each_cell(g, p.y.rows, p.y.cols, [=] __device__(int r, int c) {
        float d_y = p.y.d(r, c), largest = __uint_as_float(*p.largest);
        if (d_y != 0 && largest < INFINITY)
            atomicAdd(&p.sum(p.leaders[p.index[r]], c),
                      static_cast<unsigned long long>(llrint(d_y * (p.range / largest))));
    });
    /* An infinite `largest` meets sums of 0 here, and gives NaN. */
    for_each_cell(g, p.y.rows, p.y.cols, [=] __device__(int r, int c) {
        if (p.leaders[p.index[r]] != r)
            return;
        double sum = static_cast<double>(static_cast<long long>(p.sum(r, c)));
        p.table.d(p.index[r], c) += static_cast<float>(sum / p.range * __uint_as_float(*p.largest));
    });
}

} // namespace

void add_gather(sr_backend *backend) {
    backend->kernels[SR_OP_GATHER] = {gather_forward, gather_backward, memory_of<gather_plan>};
}
