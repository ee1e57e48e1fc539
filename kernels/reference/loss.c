/* The losses: softmax and binary cross-entropy. */
#include "kernels/reference/kernels.h"

/* NaN unless it is finite as a float. */
static double logit(const sr_op *op, int64_t pick, int64_t row) {
    const sr_tensor *y = &op->in[0], *table = &op->in[1];
    double z = dot(y, pick, table, row, 0, y->cols) + at_or(&op->in[2], row, 0, 0);
    return isfinite((float)z) ? z : NAN;
}

static void logit_backward(const sr_op *op, int64_t pick, int64_t row, double d_logit) {
    dot_backward(&op->in[0], pick, &op->in[1], row, 0, op->in[0].cols, d_logit);
}

static void add_loss(const sr_op *op, double loss) {
    store(&op->out[0], 0, 0, at(&op->out[0], 0, 0) + loss);
}

/* The pick's logits, with minus infinity for a row that is neither its target nor its rival. */
static void contest(double *logits, const sr_op *op, int64_t pick) {
    const sr_batch *batch = op->batch;
    for (int64_t row = 0; row < op->in[1].rows; row++)
        logits[row] = row < op->rivals ? logit(op, pick, row) : -INFINITY;
    int64_t token = batch->picks[pick];
    int64_t end = op->causal ? token + 1 : batch->offsets[batch->owners[token] + 1];
    for (int64_t j = sequence_start(op, token); op->skips_seen && j < end; j++)
        if (batch->items[j] < op->rivals)
            logits[batch->items[j]] = -INFINITY;
    logits[batch->targets[pick]] = logit(op, pick, batch->targets[pick]);
}

static void softmax_forward(const sr_op *op) {
    int64_t rows = op->in[1].rows;
    double *logits = (double *)op->scratch, total = 0;
    for (int64_t p = 0; p < op->in[0].rows; p++) {
        int64_t target = op->batch->targets[p];
        double weight = op->batch->weights[p];
        contest(logits, op, p);
        double target_logit = logits[target];
        total += weight * (softmax(logits, rows) - target_logit);
        const double *chances = logits;
        for (int64_t row = 0; row < rows; row++)
            logit_backward(op, p, row, weight * (chances[row] - (row == target)));
    }
    add_loss(op, total);
}

static sr_op_memory softmax_memory(const sr_op *op) {
    return scratch_doubles(op->in[1].rows);
}

/* weight * softplus(sign * logit) */
static double binary_term(const sr_op *op, int64_t pick, int64_t row, double sign, double weight) {
    double z = sign * logit(op, pick, row);
    logit_backward(op, pick, row, weight * sign * sigmoid(z));
    return weight * softplus(z);
}

static void binary_forward(const sr_op *op) {
    const sr_batch *batch = op->batch;
    double total = 0;
    for (int64_t p = 0; p < op->in[0].rows; p++) {
        double weight = batch->weights[p] / (double)(op->negatives + 1);
        total += binary_term(op, p, batch->targets[p], -1, weight * op->beta);
        for (int64_t i = 0; i < op->negatives; i++) {
            int32_t row = sr_negative(batch->keys[batch->picks[p]], i, op->negatives, op->rivals);
            if (row != batch->targets[p])
                total += binary_term(op, p, row, 1, weight);
        }
    }
    add_loss(op, total);
}

void sr_reference_loss(sr_backend *backend) {
    backend->kernels[SR_OP_CATALOGUE_LOSS] = (sr_kernel){softmax_forward, NULL, softmax_memory};
    backend->kernels[SR_OP_BINARY_LOSS] = (sr_kernel){binary_forward};
}
