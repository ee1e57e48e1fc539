/* Settings that cannot fit in memory, through the command. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/command.h"

#define TRAIN "train d.db --device cpu --epochs 1 "

static const double SMALL_GB = 0.15;

static void make_database(int items) {
    run_ok("sample -o log.csv --items-output items.csv --users 40 --items %d --events %d", items,
           items + 400);
    run_ok("ingest log.csv --items items.csv -o d.db");
}

static void limit_addresses(double gigabytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* The sanitizers reserve terabytes. */
#endif
    char words[64];
    snprintf(words, sizeof words, "prlimit --as=%.0f", gigabytes * 1e9);
    launch_with(words);
}

/* Returns the gigabytes that the refusal names. */
static double refused(const char *command, const char *remedy) {
    outcome result = run_seqrec("%s", command);
    const char *size = strstr(result.err, "would need ");
    if (result.status != 1 || !size || !strstr(size, remedy))
        fail_msg("`%s` gave %d: %s", command, result.status, result.err);
    return size ? strtod(size + strlen("would need "), NULL) : 0;
}

/* The size is enough. Each command here takes well under a gigabyte. */
static void fits_in_what_it_names(const char *command, const char *remedy) {
    limit_addresses(SMALL_GB);
    double needed = refused(command, remedy);
    assert_true(needed > SMALL_GB && needed < 1);
    limit_addresses(needed);
    run_ok("%s", command);
    launch_with("");
}

static void training_fits_in_the_size_that_its_refusal_names(void **state) {
    (void)state;
    make_database(100);
    fits_in_what_it_names(TRAIN "-o m --threads 1 --dim 512 --max-len 4", "--dim");
    fits_in_what_it_names(TRAIN "-o m --threads 24 --dim 8", "--threads");
    fits_in_what_it_names(TRAIN "-o m --threads 1 --max-len 4096", "--max-len");
}

static void validation_is_counted_before_training(void **state) {
    (void)state;
    make_database(30000);
    /* Under the cosine, each of validation's threads has a table of its own. */
    fits_in_what_it_names(TRAIN "-o m --threads 8 --similarity cosine --loss sampled "
                                "--negatives 8 --batch 1 --max-len 4 --windows last",
                          "--threads");
}

static void other_commands_name_their_sizes(void **state) {
    (void)state;
    make_database(100);
    run_ok(TRAIN "-o m --threads 1 --dim 8");
    fits_in_what_it_names("eval d.db m --device cpu --threads 40", "--threads");
    fits_in_what_it_names("recommend m --data d.db --all-users --device cpu --threads 40",
                          "--threads");
    limit_addresses(SMALL_GB);
    refused("bench d.db -o out --models sasrec --seeds 1 --device cpu --dim 4096", "--dim");
    assert_true(refused("sample -o big.csv --items-output big-items.csv --items 1000000000",
                        "--items") > 4);
    assert_false(file_exists("big.csv") || file_exists("big-items.csv"));
}

static void a_model_too_large_to_read_is_refused(void **state) {
    (void)state;
    make_database(20000);
    run_ok(TRAIN "-o m --threads 1 --dim 512 --layers 1 --max-len 2 --windows last --loss sampled "
                 "--negatives 1 --eval-every 0");
    fits_in_what_it_names("recommend m --history item-1", "--dim");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(training_fits_in_the_size_that_its_refusal_names),
        scratch_test(validation_is_counted_before_training),
        scratch_test(other_commands_name_their_sizes),
        scratch_test(a_model_too_large_to_read_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
