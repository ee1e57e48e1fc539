/* Sets an op case up in a back end's memory, so that it can be run, timed and examined. */
#ifndef SEQREC_TESTS_SUPPORT_OP_RIG_H
#define SEQREC_TESTS_SUPPORT_OP_RIG_H

#include "kernels/backend.h"
#include "tests/support/op_cases.h"

/* What lies around and between the rows that an op may write. Around those that it may only read
 * lies NaN, as it does in outputs, `saved` and `scratch` before the op runs. */
#define OP_GUARD 12345.678f
enum { OP_GUARD_FLOATS = 64 };

typedef enum op_role { OP_READ, OP_WRITTEN, OP_WORKSPACE } op_role;

/* One allocation of the back end, with its guards. */
typedef struct op_block {
    char name[24];
    op_role role;
    int64_t count;
    float *memory; /* The back end's. */
    float *before; /* On the host: what op_rig_reset uploads. */
    float *after;  /* On the host: what op_rig_run downloaded. */
} op_block;

typedef struct op_rig {
    const sr_backend *backend;
    sr_op op; /* Ready to run. It points into the rig, which therefore must not move. */
    sr_batch batch;
    op_block blocks[2 * (SR_MAX_INPUTS + SR_MAX_OUTPUTS) + 2]; /* `scratch` is the last in use. */
    int block_count;
    bool has_backward, out_of_memory;
} op_rig;

/* The same case gives the same values on every back end. Close the rig even after a failure. */
sr_status op_rig_open(op_rig *rig, const op_case *c, const sr_backend *backend, void *state,
                      sr_error *error);
void op_rig_close(op_rig *rig);

void op_rig_reset(const op_rig *rig);

/* Resets, runs the forward, spoils the scratch, runs the backward, and downloads every block. */
sr_status op_rig_run(const op_rig *rig, sr_error *error);

/* Puts the case's description before the error's message. */
sr_status op_case_fail(const op_case *c, sr_error *error);

#endif
