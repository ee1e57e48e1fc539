/* What the losses share: logits that are taken one at a time, and not from a matrix product. */
#ifndef SEQREC_KERNELS_CUDA_LOSS_CUH
#define SEQREC_KERNELS_CUDA_LOSS_CUH

#include "kernels/cuda/scatter.cuh"

/* Each pick's rows, with the loss's slope in their logits. The target's comes first. */
struct pick_terms {
    tensor y, table;
    term *terms;   /* [picks, per_pick] */
    int per_pick;  /* All of them count towards the pick's gradient, */
    int scattered; /* and this many towards the table's. */

    pick_terms(const sr_op *op, workspace &scratch, int64_t each)
        : y(op->in[0]), table(op->in[1]), terms(scratch.array<term>(y.rows * each)),
          per_pick(static_cast<int>(each)), scattered(per_pick) {
    }
    /* By a whole warp, for every lane. */
    DEVICE float logit(int pick, int row) const {
        float sum = 0;
        for (int c = lane(); c < y.cols; c += WARP)
            sum += y(pick, c) * table(row, c);
        return warp_sum(sum);
    }
    DEVICE int count(int) const {
        return scattered;
    }
    DEVICE term &at(int pick, int i) const {
        return terms[int64_t{pick} * per_pick + i];
    }
    DEVICE void visit(int pick, int c) const {
        if (!y.grad)
            return;
        float sum = 0;
#pragma unroll 8
        for (int i = 0; i < per_pick; i++)
            sum += at(pick, i).factor * table(at(pick, i).row, c);
        y.d(pick, c) += sum;
    }
};

#endif
