/* Table look-ups, linear maps and normalisation. */
#include "kernels/reference/kernels.h"

static void gather_forward(const sr_op *op) {
    const sr_tensor *table = &op->in[0], *base = &op->in[1], *y = &op->out[0];
    const int32_t *index = sr_op_index(op);
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++)
            store(y, r, c, at_or(base, r, c, 0) + at(table, index[r], c));
}

static void gather_backward(const sr_op *op) {
    const sr_tensor *table = &op->in[0], *base = &op->in[1], *y = &op->out[0];
    const int32_t *index = sr_op_index(op);
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++) {
            add_gradient(table, index[r], c, gradient(y, r, c));
            add_gradient(base, r, c, gradient(y, r, c));
        }
}

static void bag_mean_forward(const sr_op *op) {
    const sr_tensor *own = &op->in[0], *shared = &op->in[1], *kept = &op->in[2], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++) {
            int32_t first = op->bags.offsets[r], end = op->bags.offsets[r + 1];
            double sum = at(kept, r, 0) * at(own, r, c);
            for (int32_t i = first; i < end; i++)
                sum += op->scale * at(shared, op->bags.members[i], c) / (end - first);
            store(y, r, c, sum);
        }
}

static void bag_mean_backward(const sr_op *op) {
    const sr_tensor *own = &op->in[0], *shared = &op->in[1], *kept = &op->in[2], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++) {
            int32_t first = op->bags.offsets[r], end = op->bags.offsets[r + 1];
            add_gradient(own, r, c, at(kept, r, 0) * gradient(y, r, c));
            for (int32_t i = first; i < end; i++)
                add_gradient(shared, op->bags.members[i], c,
                             op->scale * gradient(y, r, c) / (end - first));
        }
}

static void linear_forward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *w = &op->in[1], *base = &op->in[2], *y = &op->out[0];
    int64_t inputs = x->cols / op->groups, outputs = w->cols;
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++) {
            int64_t first = c / outputs * inputs, b = c % outputs;
            double sum = at_or(base, r, c, 0);
            for (int64_t a = first; a < first + inputs; a++)
                sum += at(x, r, a) * at(w, a, b);
            store(y, r, c, sum);
        }
}

static void linear_backward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *w = &op->in[1], *base = &op->in[2], *y = &op->out[0];
    int64_t inputs = x->cols / op->groups, outputs = w->cols;
    for (int64_t a = 0; a < x->cols; a++) {
        int64_t first = a / inputs * outputs;
        for (int64_t r = 0; r < y->rows; r++) {
            double sum = 0;
            for (int64_t b = 0; b < outputs; b++)
                sum += gradient(y, r, first + b) * at(w, a, b);
            add_gradient(x, r, a, sum);
        }
        for (int64_t b = 0; b < outputs; b++) {
            double sum = 0;
            for (int64_t r = 0; r < y->rows; r++)
                sum += at(x, r, a) * gradient(y, r, first + b);
            add_gradient(w, a, b, sum);
        }
    }
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t c = 0; c < y->cols; c++)
            add_gradient(base, r, c, gradient(y, r, c));
}

/* One group of columns in one row. */
typedef struct run {
    int64_t first, end;
    double width, mean, inverse;
} run;

static run measure(const sr_op *op, int64_t r, int64_t group) {
    const sr_tensor *x = &op->in[0];
    int64_t width = x->cols / op->groups;
    run part = {.first = group * width, .end = (group + 1) * width, .width = (double)width};
    for (int64_t c = part.first; op->centred && c < part.end; c++)
        part.mean += at(x, r, c) / part.width;
    double variance = 0;
    for (int64_t c = part.first; c < part.end; c++)
        variance += square(at(x, r, c) - part.mean) / part.width;
    part.inverse = 1 / sqrt(variance + op->epsilon);
    return part;
}

static void norm_forward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *gain = &op->in[1], *bias = &op->in[2], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t g = 0; g < op->groups; g++) {
            run part = measure(op, r, g);
            store(&op->out[1], r, g, part.inverse);
            for (int64_t c = part.first; c < part.end; c++) {
                double unit = (at(x, r, c) - part.mean) * part.inverse;
                store(y, r, c, op->scale * unit * at_or(gain, 0, c, 1) + at_or(bias, 0, c, 0));
            }
        }
}

static void norm_backward(const sr_op *op) {
    const sr_tensor *x = &op->in[0], *gain = &op->in[1], *bias = &op->in[2], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++)
        for (int64_t g = 0; g < op->groups; g++) {
            run part = measure(op, r, g);
            double along_ones = 0, along_unit = 0;
            for (int64_t c = part.first; c < part.end; c++) {
                double unit = (at(x, r, c) - part.mean) * part.inverse;
                double d_unit = gradient(y, r, c) * op->scale * at_or(gain, 0, c, 1);
                along_ones += op->centred ? d_unit / part.width : 0;
                along_unit += d_unit * unit / part.width;
            }
            for (int64_t c = part.first; c < part.end; c++) {
                double unit = (at(x, r, c) - part.mean) * part.inverse;
                double d_unit = gradient(y, r, c) * op->scale * at_or(gain, 0, c, 1);
                add_gradient(x, r, c, part.inverse * (d_unit - along_ones - unit * along_unit));
                add_gradient(gain, 0, c, gradient(y, r, c) * op->scale * unit);
                add_gradient(bias, 0, c, gradient(y, r, c));
            }
        }
}

void sr_reference_dense(sr_backend *backend) {
    backend->kernels[SR_OP_GATHER] = (sr_kernel){gather_forward, gather_backward};
    backend->kernels[SR_OP_BAG_MEAN] = (sr_kernel){bag_mean_forward, bag_mean_backward};
    backend->kernels[SR_OP_LINEAR] = (sr_kernel){linear_forward, linear_backward};
    backend->kernels[SR_OP_NORM] = (sr_kernel){norm_forward, norm_backward};
}
