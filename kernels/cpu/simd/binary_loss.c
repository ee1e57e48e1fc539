/* SR_OP_BINARY_LOSS. Each pick has rows of its own, so there is no matrix product to share. */
#include "kernels/cpu/simd/kernels.h"

/* One pick's terms, weight * softplus(sign * logit), up to a vector of them at a time. */
typedef struct terms {
    int64_t count;
    int32_t rows[LANES];
    float signs[LANES], weights[LANES];
} terms;

/* Adds the terms' gradients, empties them and returns their sum. */
static float settle(terms *open, const sr_op *op, int64_t pick) {
    const sr_tensor *y = &op->in[0], *table = &op->in[1];
    float logits[LANES] = {0}, slopes[LANES];
    for (int64_t i = 0; i < open->count; i++)
        logits[i] = dot(data_row(y, pick), data_row(table, open->rows[i]), y->cols);
    vec signs = vec_get(open->signs, open->count), weights = vec_get(open->weights, open->count);
    vec z = signs * vec_load(logits);
    vec_store(slopes, weights * signs * vec_sigmoid(z));
    for (int64_t i = 0; i < open->count; i++) {
        if (y->grad)
            add_scaled(grad_row(y, pick), data_row(table, open->rows[i]), slopes[i], y->cols);
        if (table->grad)
            add_scaled(grad_row(table, open->rows[i]), data_row(y, pick), slopes[i], y->cols);
    }
    open->count = 0;
    /* Times 0, so that a logit of minus infinity spoils the sum like any other fault. */
    return vec_sum(vec_fma(z, (vec){0}, weights * vec_softplus(z)));
}

static void binary_loss_forward(const sr_op *op) {
    const sr_batch *batch = op->batch;
    double loss = 0;
    for (int64_t p = 0; p < op->in[0].rows; p++) {
        float weight = batch->weights[p] / (float)(op->negatives + 1);
        terms open = {1, {batch->targets[p]}, {-1}, {weight * op->beta}};
        for (int64_t i = 0; i < op->negatives; i++) {
            int32_t row = sr_negative(batch->keys[batch->picks[p]], i, op->negatives, op->rivals);
            if (row == batch->targets[p])
                continue;
            if (open.count == LANES)
                loss += settle(&open, op, p);
            open.rows[open.count] = row;
            open.signs[open.count] = 1;
            open.weights[open.count++] = weight;
        }
        loss += settle(&open, op, p);
    }
    op->out[0].data[0] += (float)loss;
}

const sr_kernel sr_simd_binary_loss = {binary_loss_forward};
