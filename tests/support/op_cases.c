#include "tests/support/op_cases.h"

/* Named by their tokens. Empty sequences come first, in the middle and last. */
static const op_batch t1 = {1, 1, 1, {1}};
static const op_batch t12 = {7, 1, 6, {0, 1, 7, 0, 4, 0}};
static const op_batch t31 = {20, 1, 4, {2, 17, 3, 9}};
static const op_batch t33 = {33, 1, 1, {33}};
static const op_batch t114 = {50, 1, 5, {31, 0, 33, 1, 49}};
static const op_batch t257 = {140, 1, 3, {64, 128, 65}};
static const op_batch t259 = {257, 1, 2, {257, 2}};
static const op_batch t630 = {9, 30, 5, {3, 9, 1, 0, 8}};

enum {
    AFFINE = WITH_FACTOR | WITH_BIAS,
    TRACKED = WITH_PRECISION | WITH_MOMENTS,
    ROW_BASE = WITH_BASE | AS_ROW,
    ROW_FACTOR = WITH_FACTOR | AS_ROW,
};

const op_case op_cases[] = {
    /* kind, batch, width, size, groups, options, variant */
    {SR_OP_GATHER, &t1, 1, 1, 0, 0, SR_BY_ITEM},
    {SR_OP_GATHER, &t31, 33, 5, 0, STRIDED, SR_BY_ITEM},
    {SR_OP_GATHER, &t630, 64, 257, 0, WITH_BASE, SR_BY_ITEM},
    {SR_OP_GATHER, &t630, 1, 2, 0, 0, SR_BY_ITEM},
    {SR_OP_GATHER, &t630, 31, 0, 0, WITH_BASE | STRIDED, SR_BY_POSITION},
    {SR_OP_GATHER, &t12, 257, 0, 0, 0, SR_BY_PICK},
    {SR_OP_GATHER, &t257, 16, 0, 0, WITH_BASE | STRIDED, SR_BY_PICK},

    {SR_OP_LINEAR, &t1, 1, 1},
    {SR_OP_LINEAR, &t1, 64, 192, 1, ROW_BASE},
    {SR_OP_LINEAR, &t31, 33, 257, 1, ROW_BASE | STRIDED},
    {SR_OP_LINEAR, &t33, 257, 31, 1, WITH_BASE | STRIDED},
    {SR_OP_LINEAR, &t257, 64, 64, 1, ROW_BASE},
    {SR_OP_LINEAR, &t630, 48, 2, 1, ROW_BASE},
    {SR_OP_LINEAR, &t31, 1, 33, 1, STRIDED},
    {SR_OP_LINEAR, &t12, 16, 16, 1, WITH_BASE | ALIASED},
    {SR_OP_LINEAR, &t12, 7, 9, 1, WITH_BASE | SIDE_BY_SIDE},
    {SR_OP_LINEAR, &t630, 4, 4, 8},
    {SR_OP_LINEAR, &t33, 4, 4, 33, WITH_BASE | STRIDED},
    {SR_OP_LINEAR, &t114, 32, 32, 2, ROW_BASE},
    {SR_OP_LINEAR, &t31, 17, 11, 3, STRIDED},
    {SR_OP_LINEAR, &t12, 5, 3, 3, ROW_BASE | STRIDED},

    {SR_OP_NORM, &t1, 1, 0, 1, AFFINE},
    {SR_OP_NORM, &t630, 64, 0, 1, AFFINE | CENTRED},
    {SR_OP_NORM, &t31, 33, 0, 1, CENTRED | STRIDED},
    {SR_OP_NORM, &t33, 257, 0, 1, WITH_FACTOR | STRIDED},
    {SR_OP_NORM, &t12, 31, 0, 1, WITH_BIAS},
    {SR_OP_NORM, &t257, 64, 0, 2, WITH_FACTOR | CENTRED},
    {SR_OP_NORM, &t31, 33, 0, 3, AFFINE | CENTRED | STRIDED},

    {SR_OP_BLEND, &t1, 1, 0, 0, 0, SR_IDENTITY},
    {SR_OP_BLEND, &t257, 64, 0, 0, WITH_BASE | WITH_DROPOUT, SR_IDENTITY},
    {SR_OP_BLEND, &t630, 33, 0, 0, ROW_FACTOR | WITH_BASE | STRIDED, SR_IDENTITY},
    {SR_OP_BLEND, &t12, 31, 0, 0, WITH_FACTOR | WITH_BASE | ALIASED, SR_IDENTITY},
    {SR_OP_BLEND, &t31, 256, 0, 0, 0, SR_GELU},
    {SR_OP_BLEND, &t33, 31, 0, 0, WITH_FACTOR | WITH_DROPOUT | SIDE_BY_SIDE, SR_GELU},
    {SR_OP_BLEND, &t12, 257, 0, 0, ROW_FACTOR | WITH_DROPOUT | STRIDED, SR_SILU},
    {SR_OP_BLEND, &t31, 32, 0, 0, WITH_FACTOR | ALIASED, SR_SILU},
    {SR_OP_BLEND, &t31, 33, 0, 0, WITH_FACTOR | WITH_BASE | STRIDED, SR_SIGMOID},
    {SR_OP_BLEND, &t33, 33, 0, 0, WITH_FACTOR, SR_SQUARE},
    {SR_OP_BLEND, &t12, 33, 0, 0, EXTREME, SR_GELU},
    {SR_OP_BLEND, &t12, 33, 0, 0, EXTREME, SR_SILU},
    {SR_OP_BLEND, &t12, 33, 0, 0, EXTREME, SR_SIGMOID},

    {SR_OP_COMBINE, &t1, 1, 1},
    {SR_OP_COMBINE, &t630, 64, 4, 0, SIDE_BY_SIDE},
    {SR_OP_COMBINE, &t31, 33, SR_MAX_STREAMS, 0, WITH_BASE | STRIDED},
    {SR_OP_COMBINE, &t12, 257, 3, 0, WITH_BASE | ALIASED},

    {SR_OP_SOFTMAX, &t1, 1},
    {SR_OP_SOFTMAX, &t1, 4},
    {SR_OP_SOFTMAX, &t1, SR_MAX_STREAMS, 0, 0, STRIDED},
    {SR_OP_SOFTMAX, &t1, 5, 0, 0, EXTREME},

    {SR_OP_SINKHORN, &t1, 1, 8},
    {SR_OP_SINKHORN, &t1, 4, 8},
    {SR_OP_SINKHORN, &t1, 3, 1, 0, STRIDED},
    {SR_OP_SINKHORN, &t1, SR_MAX_STREAMS, SR_MAX_SINKHORN_ROUNDS, 0, STRIDED},

    {SR_OP_ATTENTION, &t1, 1, 0, 1, CAUSAL | TRACKED},
    {SR_OP_ATTENTION, &t12, 6, 0, 2, CAUSAL | TRACKED | WITH_DROPOUT | STRIDED},
    {SR_OP_ATTENTION, &t12, 8, 0, 1, TRACKED | ALIASED},
    {SR_OP_ATTENTION, &t31, 33, 0, 3, CAUSAL | WITH_PRECISION | STRIDED},
    {SR_OP_ATTENTION, &t31, 31, 0, 1, CAUSAL | WITH_MOMENTS},
    {SR_OP_ATTENTION, &t33, 33, 0, 1, WITH_DROPOUT | STRIDED},
    {SR_OP_ATTENTION, &t12, 257, 0, 1, CAUSAL | TRACKED},
    {SR_OP_ATTENTION, &t114, 64, 0, 2, CAUSAL | WITH_DROPOUT | SIDE_BY_SIDE},
    {SR_OP_ATTENTION, &t114, 64, 0, 2, CAUSAL | TRACKED | WITH_DROPOUT | SIDE_BY_SIDE},
    {SR_OP_ATTENTION, &t114, 32, 0, 2, TRACKED | WITH_DROPOUT},
    {SR_OP_ATTENTION, &t257, 8, 0, 1, 0},
    {SR_OP_ATTENTION, &t259, 8, 0, 2, CAUSAL | TRACKED},
    {SR_OP_ATTENTION, &t630, 16, 0, 2, CAUSAL},
    {SR_OP_ATTENTION, &t33, 16, 0, 2, CAUSAL | TRACKED | EXTREME},

    {SR_OP_POINTWISE_ATTENTION, &t1, 1},
    {SR_OP_POINTWISE_ATTENTION, &t12, 6, 0, 2, TRACKED | WITH_BIAS | STRIDED},
    {SR_OP_POINTWISE_ATTENTION, &t12, 8, 0, 1, TRACKED | ALIASED},
    {SR_OP_POINTWISE_ATTENTION, &t31, 33, 0, 3, WITH_PRECISION | STRIDED},
    {SR_OP_POINTWISE_ATTENTION, &t33, 31, 0, 1, WITH_MOMENTS | WITH_BIAS},
    {SR_OP_POINTWISE_ATTENTION, &t12, 257, 0, 1, TRACKED},
    {SR_OP_POINTWISE_ATTENTION, &t114, 64, 0, 2, WITH_BIAS | SIDE_BY_SIDE},
    {SR_OP_POINTWISE_ATTENTION, &t114, 64, 0, 2, TRACKED | WITH_BIAS | SIDE_BY_SIDE},
    {SR_OP_POINTWISE_ATTENTION, &t259, 8, 0, 2, TRACKED | WITH_BIAS},
    {SR_OP_POINTWISE_ATTENTION, &t630, 16, 0, 2, WITH_BIAS},
    {SR_OP_POINTWISE_ATTENTION, &t33, 16, 0, 2, EXTREME},

    {SR_OP_VARIANCE_START, &t1, 1},
    {SR_OP_VARIANCE_START, &t31, 257, 0, 0, STRIDED},
    {SR_OP_VARIANCE_START, &t257, 64},

    {SR_OP_PRECISION, &t1, 1},
    {SR_OP_PRECISION, &t31, 257, 0, 0, STRIDED},
    {SR_OP_PRECISION, &t257, 64},

    {SR_OP_KALMAN_UPDATE, &t1, 1},
    {SR_OP_KALMAN_UPDATE, &t31, 33, 0, 0, WITH_DROPOUT | STRIDED},
    {SR_OP_KALMAN_UPDATE, &t12, 257, 0, 0, SIDE_BY_SIDE},
    {SR_OP_KALMAN_UPDATE, &t257, 64, 0, 0, WITH_DROPOUT},
    {SR_OP_KALMAN_UPDATE, &t33, 31, 0, 0, WITH_DROPOUT | DETACHED},

    {SR_OP_JACOBIAN, &t1, 1, 1},
    {SR_OP_JACOBIAN, &t31, 33, 257, 0, STRIDED},
    {SR_OP_JACOBIAN, &t114, 64, 256},

    {SR_OP_KALMAN_PREDICT, &t1, 1},
    {SR_OP_KALMAN_PREDICT, &t31, 33, 0, 0, AFFINE | STRIDED},
    {SR_OP_KALMAN_PREDICT, &t12, 257, 0, 0, WITH_FACTOR},
    {SR_OP_KALMAN_PREDICT, &t33, 31, 0, 0, WITH_BIAS},
    {SR_OP_KALMAN_PREDICT, &t630, 64, 0, 0, AFFINE},
    {SR_OP_KALMAN_PREDICT, &t33, 33, 0, 0, AFFINE | EXTREME},

    {SR_OP_CONVOLUTION, &t1, 1, 1},
    {SR_OP_CONVOLUTION, &t12, 257, 4, 0, STRIDED},
    {SR_OP_CONVOLUTION, &t31, 33, 9, 0, STRIDED},
    {SR_OP_CONVOLUTION, &t630, 64, 3},

    {SR_OP_SCAN, &t1, 1},
    {SR_OP_SCAN, &t12, 257, 0, 0, STRIDED},
    {SR_OP_SCAN, &t259, 33, 0, 0, STRIDED},
    {SR_OP_SCAN, &t630, 64},
    {SR_OP_SCAN, &t33, 31, 0, 0, EXTREME},

    {SR_OP_MLSTM, &t1, 1},
    {SR_OP_MLSTM, &t12, 6, 0, 2, STRIDED},
    {SR_OP_MLSTM, &t12, 8, 0, 1, ALIASED},
    {SR_OP_MLSTM, &t12, 257},
    {SR_OP_MLSTM, &t31, 33, 0, 3, STRIDED},
    {SR_OP_MLSTM, &t114, 128, 0, 2, SIDE_BY_SIDE},
    {SR_OP_MLSTM, &t259, 8, 0, 2},
    {SR_OP_MLSTM, &t630, 16, 0, 2},
    {SR_OP_MLSTM, &t33, 16, 0, 2, EXTREME},

    {SR_OP_SLSTM, &t1, 1},
    {SR_OP_SLSTM, &t12, 6, 0, 2, STRIDED},
    {SR_OP_SLSTM, &t12, 8, 0, 1, ALIASED},
    {SR_OP_SLSTM, &t12, 257},
    {SR_OP_SLSTM, &t31, 33, 0, 3, STRIDED},
    {SR_OP_SLSTM, &t33, 33},
    {SR_OP_SLSTM, &t114, 64, 0, 2, SIDE_BY_SIDE},
    {SR_OP_SLSTM, &t259, 8, 0, 2},
    {SR_OP_SLSTM, &t630, 16, 0, 2},
    {SR_OP_SLSTM, &t33, 16, 0, 2, EXTREME},

    {SR_OP_CATALOGUE_LOSS, &t1, 1, 1},
    {SR_OP_CATALOGUE_LOSS, &t12, 7, 31, 0, STRIDED},
    {SR_OP_CATALOGUE_LOSS, &t31, 33, 257, 0, STRIDED},
    {SR_OP_CATALOGUE_LOSS, &t12, 257, 33},
    {SR_OP_CATALOGUE_LOSS, &t257, 64, 300},
    {SR_OP_CATALOGUE_LOSS, &t630, 16, 33},
    {SR_OP_CATALOGUE_LOSS, &t12, 8, 20011},
    {SR_OP_CATALOGUE_LOSS, &t12, 3, 33001},
    {SR_OP_CATALOGUE_LOSS, &t31, 16, 257, 0, INFERENCE},
    {SR_OP_CATALOGUE_LOSS, &t31, 16, 1031, 0, EXTREME},
};

const int64_t op_case_count = SR_COUNT(op_cases);

const char *op_kind_name(sr_op_kind kind) {
    static const char *const names[SR_OP_COUNT] = {
        [SR_OP_GATHER] = "gather",
        [SR_OP_LINEAR] = "linear",
        [SR_OP_NORM] = "norm",
        [SR_OP_BLEND] = "blend",
        [SR_OP_COMBINE] = "combine",
        [SR_OP_SOFTMAX] = "softmax",
        [SR_OP_SINKHORN] = "sinkhorn",
        [SR_OP_ATTENTION] = "attention",
        [SR_OP_POINTWISE_ATTENTION] = "pointwise-attention",
        [SR_OP_VARIANCE_START] = "variance-start",
        [SR_OP_PRECISION] = "precision",
        [SR_OP_KALMAN_UPDATE] = "kalman-update",
        [SR_OP_JACOBIAN] = "jacobian",
        [SR_OP_KALMAN_PREDICT] = "kalman-predict",
        [SR_OP_CONVOLUTION] = "convolution",
        [SR_OP_SCAN] = "scan",
        [SR_OP_MLSTM] = "mlstm",
        [SR_OP_SLSTM] = "slstm",
        [SR_OP_CATALOGUE_LOSS] = "catalogue-loss",
    };
    return names[kind];
}
