/* Compares a back end with the reference. Needs only libc, so it also runs where a GPU is. */
#ifndef SEQREC_TESTS_SUPPORT_BACKEND_CHECKS_H
#define SEQREC_TESTS_SUPPORT_BACKEND_CHECKS_H

#include "kernels/backend.h"
#include "tests/support/op_cases.h"

#define FP32_TOLERANCE 1e-4

typedef struct tested_backend {
    const sr_backend *backend;
    void *state;
    double tolerance; /* As a share of the largest value in a tensor. */
    int max_lanes;    /* For `update` and the moves of rows. */
    bool repeat;      /* Whether to run each op twice and ask for the same bits. */
    bool large;       /* Whether to also rank more scores than a GPU holds at once. */
} tested_backend;

/* Each fails with a message that names the case, the buffer and the first wrong value. */
sr_status check_op_case(const tested_backend *tested, const op_case *c, sr_error *error);
/* Against values worked by hand, so it tests the reference too. */
sr_status check_loss_values(const tested_backend *tested, sr_error *error);
sr_status check_row_moves(const tested_backend *tested, sr_error *error);
sr_status check_update(const tested_backend *tested, sr_error *error);
sr_status check_rank(const tested_backend *tested, sr_error *error);

#endif
