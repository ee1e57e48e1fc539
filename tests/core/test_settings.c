#include "core/settings.h"
#include "tests/support/check.h"

typedef struct values {
    int64_t max_len;
    double rate;
    bool loud;
    int colour;
    const char *label;
    sr_texts grid;
} values;

static const sr_setting table[] = {
    {"max-len", SR_INTEGER, offsetof(values, max_len), "auto", "", 2, 100},
    {"rate", SR_REAL, offsetof(values, rate), "0.1", "", 0, 1},
    {"loud", SR_SWITCH, offsetof(values, loud), "true", ""},
    {"colour", SR_CHOICE, offsetof(values, colour), "green", "", .choices = "red|green|blue"},
    {"label", SR_TEXT, offsetof(values, label), NULL, ""},
    {"grid", SR_TEXTS, offsetof(values, grid), NULL, ""},
    {0},
};

static void values_survive_json(void **state) {
    (void)state;
    values first, second;
    sr_settings_reset(table, &first);
    sr_settings_reset(table, &second);
    assert_true(first.max_len == SR_UNSET && first.loud && first.colour == 1 && !first.label);
    const char *pairs[][2] = {{"max_len", "7"}, {"rate", "0.30000000000000004"},
                              {"loud", "OFF"},  {"colour", "Blue"},
                              {"label", "a b"}, {"grid", "x"},
                              {"grid", "y"}};
    for (int64_t i = 0; i < SR_COUNT(pairs); i++)
        assert_ok(sr_settings_set((sr_settings[]){{table, &first}, {0}}, pairs[i][0], pairs[i][1],
                                  &error));
    json_t *object = sr_settings_to_json(table, &first);
    assert_int_equal(json_integer_value(json_object_get(object, "max_len")), 7);
    assert_ok(sr_settings_from_json((sr_settings[]){{table, &second}, {0}}, object, &error));
    assert_true(second.max_len == 7 && second.rate == 0.1 + 0.2 && !second.loud &&
                second.colour == 2);
    assert_string_equal(second.label, "a b");
    assert_int_equal(second.grid.count, 2);
    assert_string_equal(second.grid.values[1], "y");
    json_decref(object);
}

static void bad_values_are_usage_errors(void **state) {
    (void)state;
    values all;
    const char *cases[][3] = {
        {"max-len", "1", "from 2 to 100, not '1'"},
        {"max-len", "7.5", "a whole number"},
        {"max-len", "99999999999999999999", "a whole number"},
        {"rate", "nan", "a number"},
        {"rate", "auto", "a number"},
        {"rate", "", "a number"},
        {"rate", "0,5", "not '0,5'"},
        {"loud", "perhaps", "true or false"},
        {"colour", "gree", "red|green|blue"},
        {"color", "red", "did you mean --colour?"},
        {"max", "3", "did you mean --max-len?"},
    };
    for (int64_t i = 0; i < SR_COUNT(cases); i++)
        assert_fails(
            sr_settings_set((sr_settings[]){{table, &all}, {0}}, cases[i][0], cases[i][1], &error),
            SR_USAGE, cases[i][2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_survive_json),
        cmocka_unit_test(bad_values_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
