/* The public files, where SEQREC_DATA names a folder of them. */
#include "ingest/ingest.h"
#include "tests/support/database.h"

static void each_format_gives_its_counts(void **state) {
    (void)state;
    static const struct {
        const char *file;
        int64_t users, items, events;
    } files[] = {
        {"amazon/beauty-2014.csv.gz", 22363, 12101, 198502},
        {"sequences/beauty.txt.gz", 22363, 12101, 198502},
        {"sequences/instruments.txt.gz", 24772, 9922, 206153},
        {"movielens/ml-100k.zip", 943, 1682, 100000},
        {"movielens/ml-1m-head.zip", 331, 3077, 50440},
        {"movielens/ml-latest-small.zip", 610, 9724, 100836},
        {"formats/amazon2014-reviews.json.gz", 3806, 326, 4776},
        {"formats/amazon2018-reviews.json.gz", 991, 85, 4161},
        {"formats/amazon2018-ratings.csv", 535, 22, 546},
        {"formats/amazon2023-ratings.csv.gz", 253, 356, 2535},
        {"formats/saved-by-spreadsheet.csv", 2938, 705, 3000},
        {"formats/recbole.inter", 338, 1061, 5000},
        {"formats/sasrec-pairs.txt.gz", 31013, 23715, 287107},
    };
    for (int64_t i = 0; i < SR_COUNT(files); i++) {
        const char *path = real_data(files[i].file);
        sr_ingest_result result;
        assert_ok(sr_ingest(&result, "d.db", &path, 1, &(sr_ingest_settings){.replace = true}, NULL,
                            &error));
        assert_int_equal(result.counts.users, files[i].users);
        assert_int_equal(result.counts.items, files[i].items);
        assert_int_equal(result.counts.events, files[i].events);
    }
}

static void amazon_metadata_is_read_to_its_end(void **state) {
    (void)state;
    make_database("d.db", "user,item,time\nu,a,1\n", NULL);
    const char *command = "ingest -o d.db --append --items '%s'";
    assert_contains(run_ok(command, real_data("formats/amazon2014-meta.json.gz")).err,
                    "30648 rows");
    assert_contains(run_ok(command, real_data("formats/amazon2018-meta.json.gz")).err, "3385 rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_format_gives_its_counts),
        scratch_test(amazon_metadata_is_read_to_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
