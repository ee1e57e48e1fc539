/* Scoring against the whole catalogue: the softmax loss, and ranking. */
#include "kernels/reference/kernels.h"
#include "kernels/select.h"

static void loss_forward(const sr_op *op) {
    const sr_tensor *y = &op->in[0], *table = &op->in[1], *loss = &op->out[0];
    double *logits = (double *)op->scratch, total = 0;
    for (int64_t p = 0; p < y->rows; p++) {
        int64_t target = op->batch->targets[p];
        double weight = op->batch->weights[p];
        for (int64_t item = 0; item < table->rows; item++) {
            logits[item] = dot(y, p, table, item, 0, y->cols);
            if (!isfinite((float)logits[item]))
                total = NAN;
        }
        double target_logit = logits[target];
        total += weight * (softmax(logits, table->rows) - target_logit);
        const double *chances = logits;
        for (int64_t item = 0; item < table->rows; item++)
            dot_backward(y, p, table, item, 0, y->cols,
                         weight * (chances[item] - (item == target)));
    }
    store(loss, 0, 0, at(loss, 0, 0) + total);
}

static sr_op_memory loss_memory(const sr_op *op) {
    return scratch_doubles(op->in[1].rows);
}

static void rank(void *state, const sr_ranking *ranking) {
    (void)state;
    const sr_tensor *queries = &ranking->queries, *table = &ranking->table;
    for (int64_t q = 0; q < queries->rows; q++) {
        const sr_contest *contest = &ranking->contests[q];
        int64_t count = contest->candidates ? contest->candidate_count : table->rows;
        for (int64_t i = 0; i < count; i++) {
            int64_t item = contest->candidates ? contest->candidates[i] : i;
            ranking->scratch[item] = (float)dot(queries, q, table, item, 0, table->cols);
        }
        sr_scored *top = ranking->k > 0 ? ranking->top + q * ranking->k : NULL;
        ranking->ranks[q] = sr_select(top, ranking->k, ranking->scratch, table->rows, contest);
    }
}

static int64_t rank_scratch(int64_t queries, int64_t items, int64_t width) {
    (void)queries;
    (void)width;
    return items;
}

void sr_reference_catalogue(sr_backend *backend) {
    backend->kernels[SR_OP_CATALOGUE_LOSS] = (sr_kernel){loss_forward, NULL, loss_memory};
    backend->rank = rank;
    backend->rank_scratch = rank_scratch;
}
