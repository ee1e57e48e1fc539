/* SR_OP_BAG_MEAN. */
#include "kernels/cpu/simd/kernels.h"

static void bag_mean_forward(const sr_op *op) {
    const sr_tensor *own = &op->in[0], *shared = &op->in[1], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++) {
        int32_t first = op->bags.offsets[r], end = op->bags.offsets[r + 1];
        float kept = *data_row(&op->in[2], r), share = op->scale / (float)sr_max(end - first, 1);
        for (int64_t c = 0; c < y->cols; c += LANES) {
            int64_t left = y->cols - c;
            vec sum = {0};
            for (int32_t i = first; i < end; i++)
                sum += vec_get(data_row(shared, op->bags.members[i]) + c, left);
            vec_put(data_row(y, r) + c, kept * vec_get(data_row(own, r) + c, left) + share * sum,
                    left);
        }
    }
}

static void bag_mean_backward(const sr_op *op) {
    const sr_tensor *own = &op->in[0], *shared = &op->in[1], *y = &op->out[0];
    for (int64_t r = 0; r < y->rows; r++) {
        int32_t first = op->bags.offsets[r], end = op->bags.offsets[r + 1];
        float share = op->scale / (float)sr_max(end - first, 1);
        add_scaled(grad_row(own, r), grad_row(y, r), *data_row(&op->in[2], r), y->cols);
        for (int32_t i = first; i < end; i++)
            add_scaled(grad_row(shared, op->bags.members[i]), grad_row(y, r), share, y->cols);
    }
}

const sr_kernel sr_simd_bag_mean = {bag_mean_forward, bag_mean_backward};
