#include <string.h>

#include "core/hash.h"
#include "kernels/reference/reference.h"
#include "tests/support/backend_checks.h"
#include "tests/support/op_rig.h"

static uint32_t bits(float x) {
    uint32_t value;
    memcpy(&value, &x, sizeof value);
    return value;
}

static bool may_change(const op_block *block, int64_t i) {
    return block->role != OP_READ && block->before[i] != OP_GUARD;
}

static sr_status check_untouched(const op_block *block, sr_error *error) {
    for (int64_t i = 0; i < block->count; i++)
        if (!may_change(block, i) && bits(block->after[i]) != bits(block->before[i]))
            return SR_FAIL(error, "%s: float %d is not the op's to write, and became %g",
                           block->name, (int)(i - OP_GUARD_FLOATS), block->after[i]);
    return SR_OK;
}

static sr_status compare(const op_block *block, const op_block *expected, double tolerance,
                         sr_error *error) {
    double largest = 0.01;
    for (int64_t i = 0; i < block->count; i++)
        if (may_change(block, i) && isfinite(expected->after[i]))
            largest = fmax(largest, fabsf(expected->after[i]));
    for (int64_t i = 0; i < block->count; i++)
        if (!(fabsf(block->after[i] - expected->after[i]) <= tolerance * largest))
            return SR_FAIL(error, "%s: float %d is %.8g, not %.8g (the largest is %g)", block->name,
                           (int)(i - OP_GUARD_FLOATS), block->after[i], expected->after[i],
                           largest);
    return SR_OK;
}

static uint64_t hash_results(const op_rig *rig) {
    uint64_t hash = 0;
    for (const op_block *block = rig->blocks; block < rig->blocks + rig->block_count; block++)
        if (block->role == OP_WRITTEN)
            hash = sr_hash(hash, block->after, (size_t)block->count * sizeof(float));
    return hash;
}

static void resize(sr_tensor *tensors, int count, sr_batch_size size) {
    for (int i = 0; i < count; i++)
        if (tensors[i].extent != SR_FIXED)
            tensors[i].rows = tensors[i].extent == SR_TOKENS ? size.tokens : size.picks;
}

/* A step may use fewer of a table's rows than memory was set aside for. */
static sr_status check_memory_follows_table(const op_rig *rig, sr_error *error) {
    sr_op op = rig->op;
    sr_op_memory (*memory)(const sr_op *) = rig->backend->kernels[op.kind].memory;
    if (!memory || (op.kind != SR_OP_BAG_MEAN && !op_is_loss(op.kind)))
        return SR_OK;
    for (int64_t least = 0; op.in[1].rows < 1000000; op.in[1].rows += 1 + op.in[1].rows / 16) {
        if (memory(&op).scratch < least)
            return SR_FAIL(error, "asks for less memory at %d rows", (int)op.in[1].rows);
        least = memory(&op).scratch;
    }
    return SR_OK;
}

/* Memory is set aside once, for the largest batch, so a larger batch must never ask for less. */
static sr_status check_memory_grows(const op_rig *rig, sr_error *error) {
    sr_op_memory (*memory)(const sr_op *) = rig->backend->kernels[rig->op.kind].memory;
    sr_op op = rig->op;
    sr_batch batch = rig->batch;
    op.batch = &batch;
    for (sr_op_memory least = {0}; memory && batch.size.tokens < 1000000;) {
        sr_op_memory now = memory(&op);
        if (now.saved < least.saved || now.scratch < least.scratch)
            return SR_FAIL(error, "asks for less memory at %d tokens", (int)batch.size.tokens);
        least = now;
        int64_t more = 1 + batch.size.tokens / 16;
        batch.size.tokens += more;
        batch.size.picks += more;
        batch.size.sequences += more / 4;
        resize(op.in, SR_MAX_INPUTS, batch.size);
        resize(op.out, SR_MAX_OUTPUTS, batch.size);
    }
    return SR_OK;
}

static sr_status check_rigs(op_rig *rig, op_rig *truth, const tested_backend *tested,
                            const op_case *c, sr_error *error) {
    SR_TRY(op_rig_open(truth, c, sr_reference_backend(), NULL, error));
    SR_TRY(op_rig_open(rig, c, tested->backend, tested->state, error));
    SR_TRY(op_rig_run(truth, error));
    SR_TRY(op_rig_run(rig, error));
    /* Rounding a logit in the hundreds moves its exponential that many times more. */
    double tolerance = tested->tolerance * (c->options & EXTREME ? 10 : 1);
    for (int i = 0; i < rig->block_count; i++) {
        SR_TRY(check_untouched(&rig->blocks[i], error));
        if (rig->blocks[i].role == OP_WRITTEN)
            SR_TRY(compare(&rig->blocks[i], &truth->blocks[i], tolerance, error));
    }
    if (tested->repeat) {
        uint64_t first = hash_results(rig);
        SR_TRY(op_rig_run(rig, error));
        if (hash_results(rig) != first)
            return SR_FAIL(error, "a second run gave other bits");
    }
    SR_TRY(check_memory_follows_table(rig, error));
    return check_memory_grows(rig, error);
}

sr_status check_op_case(const tested_backend *tested, const op_case *c, sr_error *error) {
    op_rig rig = {0}, truth = {0};
    sr_status status = check_rigs(&rig, &truth, tested, c, error);
    op_rig_close(&rig);
    op_rig_close(&truth);
    return status == SR_OK ? SR_OK : op_case_fail(c, error);
}
