/* The defaults that depend on the length of the histories. */
#include "tests/support/check.h"
#include "tests/support/command.h"

#define TRAIN "train d.db -o m --dim 8 --epochs 1 --threads 1 --model "

static void make_log(int events_a_user) {
    run_ok("sample -o log.csv --users 20 --items 200 --events %d", 20 * events_a_user);
    run_ok("ingest log.csv -o d.db --replace");
}

static bool warns_of_a_stall(const char *model) {
    return strstr(run_ok(TRAIN "%s", model).err, "with --no-bft-gain-gradient") != NULL;
}

static void long_histories_get_a_long_window(void **state) {
    (void)state;
    make_log(10);
    assert_contains(run_ok(TRAIN "sasrec").err, "chose --max-len 50 ");
    make_log(60);
    assert_contains(run_ok(TRAIN "sasrec").err, "chose --max-len 200 ");
}

static void only_masked_bft_on_long_histories_is_warned_of_a_stall(void **state) {
    (void)state;
    make_log(10);
    assert_false(warns_of_a_stall("bert4rec-bft"));
    make_log(60);
    assert_true(warns_of_a_stall("bert4rec-bft"));
    assert_false(warns_of_a_stall("bert4rec-bft --no-bft-gain-gradient"));
    assert_false(warns_of_a_stall("bert4rec-bft --no-bft-gain"));
    assert_false(warns_of_a_stall("bert4rec"));
    assert_false(warns_of_a_stall("sasrec-bft"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(long_histories_get_a_long_window),
        scratch_test(only_masked_bft_on_long_histories_is_warned_of_a_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
