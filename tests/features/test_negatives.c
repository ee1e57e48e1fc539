/* The sampler: distinct negatives, each drawn with the chance that its correction claims. */
#include "core/random.h"
#include "features/negatives.h"
#include "tests/support/check.h"

enum { ITEMS = 101, STEPS = 4000 };

static void check_chances(const int64_t *counts, int64_t count, bool by_popularity) {
    sr_negatives negatives;
    assert_ok(sr_negatives_create(&negatives, counts, ITEMS, count, by_popularity, &error));
    int drawn[ITEMS] = {0}, last_step[ITEMS] = {0};
    for (int step = 1; step <= STEPS; step++)
        for (int64_t i = 0; i < count; i++) {
            int32_t item = sr_negatives_draw(&negatives, sr_random_key(7, (uint64_t)step), i);
            assert_in_range(item, 0, ITEMS - 1);
            assert_int_not_equal(last_step[item], step);
            last_step[item] = step;
            drawn[item]++;
        }
    for (int item = 0; item < ITEMS; item++) {
        double chance = exp(-(double)negatives.surprises[item]);
        assert_near(drawn[item], STEPS * chance, 4.5 * sqrt(STEPS * chance * (1 - chance)) + 0.01);
        if (!by_popularity)
            assert_near(chance, (double)count / ITEMS, 1e-6);
    }
    sr_negatives_free(&negatives);
}

static void chances_are_as_claimed(void **state) {
    (void)state;
    int64_t skewed[ITEMS], none[ITEMS] = {0};
    for (int64_t item = 0; item < ITEMS; item++)
        skewed[item] = 2000 / (1 + item * 37 % ITEMS) - 19;
    const int64_t sizes[] = {1, 7, 60, ITEMS - 1, ITEMS};
    for (int64_t i = 0; i < 2 * SR_COUNT(sizes); i++) {
        check_chances(skewed, sizes[i / 2], i % 2);
        check_chances(none, sizes[i / 2], i % 2);
    }
}

/* Weights of 8, 4, 4, 2, 2, 2 and 2 make three strata of 8. */
static void popular_items_are_drawn_more(void **state) {
    (void)state;
    const int64_t counts[] = {1, 3, 1, 7, 1, 3, 1};
    const double sizes[] = {4, 2, 4, 1, 4, 2, 4};
    sr_negatives negatives;
    assert_ok(sr_negatives_create(&negatives, counts, SR_COUNT(counts), 3, true, &error));
    for (int64_t item = 0; item < SR_COUNT(counts); item++)
        assert_near(negatives.surprises[item], log(sizes[item]), 1e-6);
    sr_negatives_free(&negatives);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chances_are_as_claimed),
        cmocka_unit_test(popular_items_are_drawn_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
