/* The binary loss. Only the logits that count are made. Where a pick's negatives are a fair share
 * of the rivals, their gradients come from a matrix product with a strip that is mostly zeros,
 * which moves fewer bytes than atomic additions would. */
#include "kernels/cuda/loss.cuh"
#include "kernels/cuda/strips.cuh"

namespace {

/* A cell of the strip moves 8 bytes, and a scattered negative 8 for each of about 64 channels. */
constexpr int MAX_RIVALS_PER_NEGATIVE = 64;

struct binary_plan {
    workspace scratch;
    pick_terms terms;
    sr_batch batch;
    int rivals, negatives;
    float beta;
    tensor losses; /* [picks * warps for each, 1] */
    tensor strip;  /* Absent where the negatives are scattered. */
    scatter_plan sums;
    sr_op_memory memory;

    explicit binary_plan(const sr_op *op)
        : scratch(op->scratch), terms(op, scratch, op->negatives + 1), batch(*op->batch),
          rivals(static_cast<int>(op->rivals)), negatives(static_cast<int>(op->negatives)),
          beta(op->beta) {
        losses = scratch.matrix(int64_t{terms.y.rows} * blocks_for(terms.per_pick, WARP), 1);
        if (op->rivals <= MAX_RIVALS_PER_NEGATIVE * op->negatives) {
            strip = score_strip(scratch, terms.y.rows, rivals);
            terms.scattered = 1;
        }
        sums = {scratch, terms.table, terms.y, strip.present() ? 0 : rivals};
        memory = {0, scratch.floats()};
    }
};

/* A warp takes up to 32 of a pick's terms. It makes each logit together, and a lane keeps it. */
DEVICE void weigh_terms(const binary_plan &p, int part) {
    int parts = (p.terms.per_pick + WARP - 1) / WARP, pick = part / parts;
    int first = part % parts * WARP, count = min(WARP, p.terms.per_pick - first);
    int own = first + lane(), target = p.batch.targets[pick], row = target;
    if (own > 0 && lane() < count)
        row = sr_negative(p.batch.keys[p.batch.picks[pick]], own - 1, p.negatives, p.rivals);
    float logit = 0;
#pragma unroll 4
    for (int i = 0; i < count; i++) {
        float made = p.terms.logit(pick, __shfl_sync(FULL_MASK, row, i));
        logit = i == lane() ? made : logit;
    }
    float share = own == 0 ? p.beta : row == target ? 0 : 1, sign = own == 0 ? -1 : 1;
    float weight = share * p.batch.weights[pick] / p.terms.per_pick;
    if (lane() < count)
        p.terms.at(pick, own) = {row, weight * sign * sigmoid(sign * logit)};
    /* Times 0, so that an infinite logit of either sign spoils the sum. */
    float loss = warp_sum(weight * softplus(sign * logit) + logit * 0);
    if (lane() == 0)
        p.losses(part, 0) = loss;
}

void multiply_out_negatives(gpu *g, const binary_plan &p) {
    pick_terms terms = p.terms;
    tensor d_rivals = terms.table.part(0, 0, p.rivals, terms.table.cols).gradient();
    int picks = terms.y.rows;
    for (int first = 0, step = even_rows(picks, p.strip); first < picks; first += step) {
        int rows = static_cast<int>(sr_min(step, picks - first));
        tensor slopes = p.strip.part(0, 0, rows, p.rivals);
        clear(g, slopes.data, rows * slopes.stride * int64_t{sizeof(float)});
        for_each_cell(g, rows, p.negatives, [=] __device__(int r, int i) {
            term negative = terms.at(first + r, 1 + i);
            slopes(r, negative.row) = negative.factor;
        });
        multiply(g, d_rivals, product::add, transposed(slopes),
                 {terms.y.part(first, 0, rows, terms.y.cols)}, arithmetic::training);
    }
}

void binary_forward(const sr_op *op) {
    binary_plan p(op);
    gpu *g = gpu_of(op);
    for_each_row(g, p.losses.rows, [=] __device__(int part) { weigh_terms(p, part); });
    add_column_sums(g, op->out[0], p.losses);
    if (p.terms.y.grad || p.terms.table.grad)
        scatter(g, p.sums, p.terms);
    if (p.terms.table.grad && p.strip.present())
        multiply_out_negatives(g, p);
}

} // namespace

void add_binary_loss(sr_backend *backend) {
    backend->kernels[SR_OP_BINARY_LOSS] = {binary_forward, nullptr, memory_of<binary_plan>};
}
