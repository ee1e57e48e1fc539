/* SR_OP_CATALOGUE_LOSS, in three matrix products and with no picks x items matrix.
 *
 * The picks are taken a strip at a time, and lie in the vectors' lanes, so that the table is read
 * where it is. The first sweep over the table makes u = 2^(logit - shift), unnormalised, and adds
 * u^T table to the picks' gradients while each block of u is in cache. Once the sums of u are
 * known, the second sweep adds u (y / sum) to the table's gradient. */
#include <float.h>

#include "kernels/cpu/simd/gemm.h"

enum {
    STRIP = 96,             /* Picks; their 64 channels take 24 KB. */
    BLOCK = 96,             /* Items. */
    MAX_KEPT = 340 * BLOCK, /* Items whose u is kept between the sweeps; the rest is made again. */
};

typedef struct strip {
    const sr_tensor *y, *table;
    int64_t first, count; /* Its picks. */
    int64_t lanes;        /* `count`, padded: the stride of the arrays below. */
    float *queries;       /* [D, lanes] y transposed, times log2(e). */
    float *shifts, *sums; /* [lanes] */
    float *mixed;         /* [D, lanes] u^T table, transposed. */
    float *scaled;        /* [count, padded D] y * weight / sum. */
    float *powers;        /* [kept items + BLOCK, lanes] u. */
} strip;

static strip place_strip(const sr_op *op, sr_arena *arena) {
    int64_t width = op->in[0].cols, lanes = sr_min(STRIP, padded(op->in[0].rows));
    strip s = {.y = &op->in[0], .table = &op->in[1]};
    s.queries = take_floats(arena, width * lanes);
    s.shifts = take_floats(arena, lanes);
    s.sums = take_floats(arena, lanes);
    s.mixed = take_floats(arena, width * lanes);
    s.scaled = take_floats(arena, lanes * padded(width));
    s.powers = take_floats(arena, sr_min(s.table->rows, MAX_KEPT + BLOCK) * lanes);
    return s;
}

static float *block_powers(const strip *s, int64_t item) {
    return s->powers + sr_min(item, MAX_KEPT) * s->lanes;
}

static float target_logit(const sr_op *op, int64_t pick) {
    const float *row = data_row(&op->in[1], op->batch->targets[pick]);
    return dot(data_row(&op->in[0], pick), row, op->in[0].cols);
}

/* Makes u for one tile, and adds it to `sums`. */
SR_INLINE void power_tile(float *powers, float *sums, const strip *s, int64_t item, int64_t lane,
                          int rows, int vectors) {
    sr_tile tile;
    int64_t stride = s->lanes;
    /* The table and u come from the outer caches, so ask for them two tiles ahead. */
    SR_UNROLLED
    for (int i = 2 * rows; i < 3 * rows; i++) {
        __builtin_prefetch(powers + i * stride + lane, 1);
        __builtin_prefetch(data_row(s->table, item + i) + lane);
    }
    tile_multiply(&tile, rows, vectors, by_rows(data_row(s->table, item), s->table->stride),
                  s->queries + lane, stride, s->y->cols);
    SR_UNROLLED
    for (int v = 0; v < vectors; v++, lane += LANES) {
        vec shift = vec_load(s->shifts + lane), sum = vec_load(sums + lane);
        SR_UNROLLED
        for (int i = 0; i < rows; i++) {
            vec power = vec_exp2(tile.sums[i][v] - shift);
            vec_store(powers + i * stride + lane, power);
            /* Times 0, so that a logit of minus infinity spoils the sum like any other fault. */
            sum += vec_fma(tile.sums[i][v], (vec){0}, power);
        }
        vec_store(sums + lane, sum);
    }
}

/* Makes u for the `items` from `first` on, and sets `sums` to their own. */
static void power_block(float *sums, const strip *s, int64_t first, int64_t items) {
    float *powers = block_powers(s, first);
    int64_t item = first, end = first + items;
    clear_floats(sums, s->lanes);
    for (; item + TILE_ROWS <= end; item += TILE_ROWS, powers += TILE_ROWS * s->lanes) {
        int64_t lane = 0;
        for (; lane + PANEL <= s->lanes; lane += PANEL)
            power_tile(powers, sums, s, item, lane, TILE_ROWS, TILE_VECTORS);
        if (lane < s->lanes)
            power_tile(powers, sums, s, item, lane, TILE_ROWS, 1);
    }
    for (; item < end; item++, powers += s->lanes)
        for (int64_t lane = 0; lane < s->lanes; lane += LANES)
            power_tile(powers, sums, s, item, lane, 1, 1);
}

/* Returns whether the shifts kept every sum well within a float's range. */
static bool first_sweep(const strip *s) {
    const sr_tensor *table = s->table;
    clear_floats(s->sums, s->lanes);
    for (int64_t item = 0; item < table->rows; item += BLOCK) {
        int64_t items = sr_min(BLOCK, table->rows - item);
        float sums[STRIP];
        power_block(sums, s, item, items);
        add_scaled(s->sums, sums, 1, s->lanes);
        if (s->y->grad)
            sr_gemm_packed(&(sr_product){s->mixed, s->lanes, item ? s->mixed : NULL, s->lanes,
                                         transposed(data_row(table, item), table->stride),
                                         by_rows(block_powers(s, item), s->lanes), table->cols,
                                         s->lanes, items});
    }
    bool safe = true;
    for (int64_t p = 0; p < s->count; p++)
        safe &= s->sums[p] > 0.5f && s->sums[p] < 0x1p60f;
    return safe;
}

static void shift_by_maximum(const strip *s) {
    for (int64_t p = 0; p < s->lanes; p++)
        s->shifts[p] = -FLT_MAX;
    for (int64_t item = 0; item < s->table->rows; item += BLOCK) {
        int64_t items = sr_min(BLOCK, s->table->rows - item);
        sr_gemm_packed(&(sr_product){s->powers, s->lanes, NULL, 0,
                                     by_rows(data_row(s->table, item), s->table->stride),
                                     by_rows(s->queries, s->lanes), items, s->lanes, s->y->cols});
        for (int64_t i = 0; i < items; i++)
            for (int64_t p = 0; p < s->lanes; p += LANES) {
                vec logits = vec_load(s->powers + i * s->lanes + p);
                vec_store(s->shifts + p, vec_max(logits, vec_load(s->shifts + p)));
            }
    }
}

static void add_pick_gradients(const sr_op *op, const strip *s) {
    for (int64_t p = 0; p < s->count; p++) {
        int64_t pick = s->first + p;
        float weight = op->batch->weights[pick], inverse = 1 / s->sums[p];
        const float *target = data_row(s->table, op->batch->targets[pick]);
        float *dy = grad_row(s->y, pick);
        for (int64_t c = 0; c < s->y->cols; c++)
            dy[c] += weight * (s->mixed[c * s->lanes + p] * inverse - target[c]);
    }
}

static void second_sweep(const sr_op *op, const strip *s) {
    const sr_tensor *table = s->table;
    int64_t width = table->cols, stride = padded(width);
    clear_floats(s->scaled, s->count * stride);
    for (int64_t p = 0; p < s->count; p++) {
        int64_t pick = s->first + p;
        float weight = op->batch->weights[pick];
        add_scaled(s->scaled + p * stride, data_row(s->y, pick), weight / s->sums[p], width);
        add_scaled(grad_row(table, op->batch->targets[pick]), data_row(s->y, pick), -weight, width);
    }
    for (int64_t item = 0; item < table->rows; item += BLOCK) {
        int64_t items = sr_min(BLOCK, table->rows - item);
        float sums[STRIP], *grad = grad_row(table, item);
        if (item >= MAX_KEPT)
            power_block(sums, s, item, items);
        sr_gemm_packed(&(sr_product){grad, table->stride, grad, table->stride,
                                     by_rows(block_powers(s, item), s->lanes),
                                     by_rows(s->scaled, stride), items, width, s->count});
    }
}

static double strip_loss(const sr_op *op, const strip *s) {
    int64_t width = s->y->cols;
    sr_pack(s->queries, s->lanes, transposed(data_row(s->y, s->first), s->y->stride), width,
            s->count);
    for (int64_t i = 0; i < width * s->lanes; i += LANES)
        vec_store(s->queries + i, vec_load(s->queries + i) * LOG2_E);

    /* The target's logit is known before the sweep, and is almost never far below the largest. */
    for (int64_t p = 0; p < s->lanes; p++)
        s->shifts[p] = p < s->count ? target_logit(op, s->first + p) * LOG2_E : 0;
    if (!first_sweep(s)) {
        shift_by_maximum(s);
        first_sweep(s);
    }
    if (s->y->grad)
        add_pick_gradients(op, s);
    if (s->table->grad)
        second_sweep(op, s);

    double loss = 0;
    for (int64_t p = 0; p < s->count; p++) {
        double excess = s->shifts[p] - target_logit(op, s->first + p) * LOG2_E;
        loss += op->batch->weights[s->first + p] * (logf(s->sums[p]) + excess * M_LN2);
    }
    return loss;
}

static void loss_forward(const sr_op *op) {
    sr_arena arena = arena_over(op->scratch);
    strip s = place_strip(op, &arena);
    int64_t picks = s.y->rows;
    double loss = 0;
    /* Strips are of even size, in whole panels, since a narrow one reads the table for little. */
    for (int64_t strips = (picks + STRIP - 1) / STRIP; s.first < picks; strips--) {
        int64_t left = picks - s.first;
        s.count = sr_min(left, sr_round_up((left + strips - 1) / strips, PANEL));
        s.lanes = padded(s.count);
        loss += strip_loss(op, &s);
        s.first += s.count;
    }
    op->out[0].data[0] += (float)loss;
}

static sr_op_memory loss_memory(const sr_op *op) {
    sr_arena arena = {0};
    place_strip(op, &arena);
    return (sr_op_memory){.scratch = floats_used(&arena)};
}

const sr_kernel sr_simd_catalogue_loss = {loss_forward, NULL, loss_memory};
