/* Table look-ups: of one row, and of the mean of a bag of rows. */
#include "kernels/cuda/scatter.cuh"

namespace {

struct gather_terms {
    tensor base, y;
    const int32_t *index;

    DEVICE int count(int) const {
        return 1;
    }
    DEVICE term at(int r, int) const {
        return {index[r], 1};
    }
    DEVICE void visit(int r, int c) const {
        base.add_gradient(r, c, y.d(r, c));
    }
};

struct bag_terms {
    tensor own, kept, y;
    sr_bags bags;
    float scale;

    DEVICE int count(int r) const {
        return bags.offsets[r + 1] - bags.offsets[r];
    }
    DEVICE term at(int r, int i) const {
        return {bags.members[bags.offsets[r] + i], scale / count(r)};
    }
    DEVICE void visit(int r, int c) const {
        own.d(r, c) += kept(r, 0) * y.d(r, c);
    }
};

/* How many rows a batch's bags hold is known only to the device, so all of theirs are direct. */
struct look_up_plan {
    scatter_plan sums;
    sr_op_memory memory;

    explicit look_up_plan(const sr_op *op) {
        workspace scratch(op->scratch);
        bool bags = op->kind == SR_OP_BAG_MEAN;
        tensor table = op->in[bags ? 1 : 0];
        sums = {scratch, table, tensor(op->out[0]).gradient(), bags ? table.rows : 0};
        memory = {0, scratch.floats()};
    }
};

void gather_forward(const sr_op *op) {
    tensor table = op->in[0], base = op->in[1], y = op->out[0];
    const int32_t *index = sr_op_index(op);
    for_each_cell(gpu_of(op), y.rows, y.cols, [=] __device__(int r, int c) {
        y(r, c) = base.at_or(r, c, 0) + table(index[r], c);
    });
}

void gather_backward(const sr_op *op) {
    scatter(gpu_of(op), look_up_plan(op).sums,
            gather_terms{op->in[1], op->out[0], sr_op_index(op)});
}

void bag_mean_forward(const sr_op *op) {
    tensor shared = op->in[1];
    bag_terms p = {op->in[0], op->in[2], op->out[0], op->bags, op->scale};
    for_each_cell(gpu_of(op), p.y.rows, p.y.cols, [=] __device__(int r, int c) {
        float sum = 0;
        int count = p.count(r);
#pragma unroll 4
        for (int i = 0; i < count; i++)
            sum += shared(p.at(r, i).row, c);
        p.y(r, c) = p.kept(r, 0) * p.own(r, c) + p.scale * sum / max(count, 1);
    });
}

void bag_mean_backward(const sr_op *op) {
    scatter(gpu_of(op), look_up_plan(op).sums,
            bag_terms{op->in[0], op->in[2], op->out[0], op->bags, op->scale});
}

} // namespace

void add_gather(sr_backend *backend) {
    backend->kernels[SR_OP_GATHER] = {gather_forward, gather_backward, memory_of<look_up_plan>};
    backend->kernels[SR_OP_BAG_MEAN] = {bag_mean_forward, bag_mean_backward,
                                        memory_of<look_up_plan>};
}
