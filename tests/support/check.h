/* cmocka, with assertions for statuses, floats and text. */
#ifndef SEQREC_TESTS_CHECK_H
#define SEQREC_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* Fails the test. cmocka jumps out; the abort tells compilers and analysers so. */
#define fail_with(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

/* The call may name `error`, which this declares. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        sr_error error = {""};                                                                     \
        if ((call) != SR_OK)                                                                       \
            fail_with("%s: %s", #call, error.message);                                             \
    } while (0)

/* The call must give `status`, and a message that holds `part`. */
#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        sr_error error = {""};                                                                     \
        assert_int_equal(call, status);                                                            \
        assert_contains(error.message, part);                                                      \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *searched = (text), *sought = (part);                                           \
        if (!searched || !strstr(searched, sought))                                                \
            fail_with("'%s' is not in '%s'", sought, searched ? searched : "(null)");              \
    } while (0)

/* Unlike assert_float_equal, this fails on NaN. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double near_actual = (actual), near_expected = (expected);                                 \
        if (!(fabs(near_actual - near_expected) <= (tolerance)))                                   \
            fail_with("%s is %.9g, not %.9g", #actual, near_actual, near_expected);                \
    } while (0)

#endif
