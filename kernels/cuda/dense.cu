/* Linear maps and normalisation. */
#include "kernels/cuda/cells.cuh"

void add_column_sums(gpu *g, tensor total, tensor x) {
    sum_columns<1>(
        g, x.rows, x.cols, [=] __device__(int r, int c, float *sums) { sums[0] += x(r, c); },
        [=] __device__(int c, const float *sums) { total(0, c) += sums[0]; });
}

namespace {

struct linear_plan {
    tensor x, w, base, y;
    int groups, inputs, outputs;

    explicit linear_plan(const sr_op *op)
        : x(op->in[0]), w(op->in[1]), base(op->in[2]), y(op->out[0]),
          groups(static_cast<int>(op->groups)), inputs(x.cols / groups), outputs(w.cols) {
    }
    /* Blocks far smaller than a tensor core's tile are not worth a call to cuBLAS each. */
    bool has_small_blocks() const {
        return groups > 1 && inputs * outputs <= 64;
    }
    linear_plan block(int group) const {
        linear_plan p = *this;
        p.x = x.part(0, group * inputs, x.rows, inputs);
        p.w = w.part(group * inputs, 0, inputs, outputs);
        p.y = y.part(0, group * outputs, y.rows, outputs);
        return p;
    }
};

void small_blocks_forward(gpu *g, linear_plan p) {
    for_each_cell(g, p.y.rows, p.y.cols, [=] __device__(int r, int c) {
        int first = c / p.outputs * p.inputs;
        float sum = p.base.at_or(r, c, 0);
        for (int a = first; a < first + p.inputs; a++)
            sum += p.x(r, a) * p.w(a, c % p.outputs);
        p.y(r, c) = sum;
    });
}

void small_blocks_backward(gpu *g, linear_plan p) {
    for_each_cell(g, p.y.rows, p.x.cols, [=] __device__(int r, int a) {
        float sum = 0;
        for (int b = 0; b < p.outputs; b++)
            sum += p.y.d(r, a / p.inputs * p.outputs + b) * p.w(a, b);
        p.x.d(r, a) += sum;
    });
    sum_columns<1>(
        g, p.y.rows, p.w.rows * p.outputs,
        [=] __device__(int r, int weight, float *sums) {
            int a = weight / p.outputs;
            sums[0] += p.x(r, a) * p.y.d(r, a / p.inputs * p.outputs + weight % p.outputs);
        },
        [=] __device__(int weight, const float *sums) {
            p.w.d(weight / p.outputs, weight % p.outputs) += sums[0];
        });
}

void linear_forward(const sr_op *op) {
    linear_plan p(op);
    gpu *g = gpu_of(op);
    if (p.has_small_blocks())
        return small_blocks_forward(g, p);
    if (p.base.present())
        for_each_cell(g, p.y.rows, p.y.cols,
                      [=] __device__(int r, int c) { p.y(r, c) = p.base(r, c); });
    for (int group = 0; group < p.groups; group++) {
        linear_plan b = p.block(group);
        multiply(g, b.y, p.base.present() ? product::add : product::overwrite, {b.x}, {b.w},
                 arithmetic_for(op));
    }
}

void linear_backward(const sr_op *op) {
    linear_plan p(op);
    gpu *g = gpu_of(op);
    if (p.base.present() && p.base.stride == 0)
        add_column_sums(g, p.base.gradient(), p.y.gradient());
    else if (p.base.present())
        for_each_cell(g, p.y.rows, p.y.cols,
                      [=] __device__(int r, int c) { p.base.d(r, c) += p.y.d(r, c); });
    if (p.has_small_blocks())
        return small_blocks_backward(g, p);
    for (int group = 0; group < p.groups; group++) {
        linear_plan b = p.block(group);
        tensor d_y = b.y.gradient();
        multiply(g, b.x.gradient(), product::add, {d_y}, transposed(b.w), arithmetic::training);
        multiply(g, b.w.gradient(), product::add, transposed(b.x), {d_y}, arithmetic::training);
    }
}

struct norm_plan {
    tensor x, gain, bias, y, inverse, mean;
    int groups, width;
    bool centred;
    float epsilon, scale;
    sr_op_memory memory;

    explicit norm_plan(const sr_op *op)
        : x(op->in[0]), gain(op->in[1]), bias(op->in[2]), y(op->out[0]), inverse(op->out[1]),
          groups(static_cast<int>(op->groups)), width(x.cols / groups), centred(op->centred),
          epsilon(op->epsilon), scale(op->scale) {
        workspace saved(op->saved);
        mean = saved.matrix(y.rows, groups);
        memory = {saved.floats(), 0};
    }
    DEVICE float unit(int r, int c, int group) const {
        return (x(r, c) - mean(r, group)) * inverse(r, group);
    }
    DEVICE float d_unit(int r, int c) const {
        return y.d(r, c) * scale * gain.at_or(0, c, 1);
    }
};

void norm_forward(const sr_op *op) {
    norm_plan p(op);
    for_each_row(gpu_of(op), p.y.rows * p.groups, [=] __device__(int run) {
        int r = run / p.groups, group = run % p.groups;
        int first = group * p.width + lane(), end = (group + 1) * p.width;
        float sum = 0, squares = 0;
        for (int c = first; c < end; c += WARP)
            sum += p.x(r, c);
        float mean = p.centred ? warp_sum(sum) / p.width : 0;
        for (int c = first; c < end; c += WARP)
            squares += square(p.x(r, c) - mean);
        float inverse = rsqrtf(warp_sum(squares) / p.width + p.epsilon);
        for (int c = first; c < end; c += WARP)
            p.y(r, c) = p.scale * (p.x(r, c) - mean) * inverse * p.gain.at_or(0, c, 1) +
                        p.bias.at_or(0, c, 0);
        if (lane() == 0) {
            p.mean(r, group) = mean;
            p.inverse(r, group) = inverse;
        }
    });
}

void norm_backward(const sr_op *op) {
    norm_plan p(op);
    for_each_row(gpu_of(op), p.y.rows * p.groups, [=] __device__(int run) {
        int r = run / p.groups, group = run % p.groups;
        int first = group * p.width + lane(), end = (group + 1) * p.width;
        float along_ones = 0, along_unit = 0;
        for (int c = first; c < end; c += WARP) {
            along_ones += p.d_unit(r, c);
            along_unit += p.d_unit(r, c) * p.unit(r, c, group);
        }
        along_ones = p.centred ? warp_sum(along_ones) / p.width : 0;
        along_unit = warp_sum(along_unit) / p.width;
        for (int c = first; c < end; c += WARP)
            p.x.d(r, c) += p.inverse(r, group) *
                           (p.d_unit(r, c) - along_ones - p.unit(r, c, group) * along_unit);
    });
    if (!p.gain.present() && !p.bias.present())
        return;
    sum_columns<2>(
        gpu_of(op), p.y.rows, p.y.cols,
        [=] __device__(int r, int c, float *sums) {
            sums[0] += p.y.d(r, c) * p.unit(r, c, c / p.width);
            sums[1] += p.y.d(r, c);
        },
        [=] __device__(int c, const float *sums) {
            p.gain.add_gradient(0, c, p.scale * sums[0]);
            p.bias.add_gradient(0, c, sums[1]);
        });
}

} // namespace

void add_dense(sr_backend *backend) {
    backend->kernels[SR_OP_LINEAR] = {linear_forward, linear_backward, nullptr};
    backend->kernels[SR_OP_NORM] = {norm_forward, norm_backward, memory_of<norm_plan>};
}
