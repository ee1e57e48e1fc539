/* The times that the server gives to events without one. */
#include "serve/stamps.h"
#include "tests/support/command.h"

static int64_t stamp(sr_stamps *stamps, const char *user, int64_t time, int64_t now) {
    sr_event event = {.user = user, .item = "i", .time = time};
    sr_error error;
    assert_int_equal(sr_stamps_give(stamps, &event, 1, now, &error), SR_OK);
    return event.time;
}

static void only_a_users_own_events_push_a_stamp_ahead(void **state) {
    (void)state;
    sr_stamps stamps = {0};
    static const char *const users[] = {"a", "b", "a", "c", "a"};
    static const int64_t expected[] = {100, 100, 101, 100, 102};
    sr_event events[SR_COUNT(users)];
    for (int64_t i = 0; i < SR_COUNT(users); i++)
        events[i] = (sr_event){.user = users[i], .item = "i", .time = SR_UNSET};
    sr_error error;
    assert_int_equal(sr_stamps_give(&stamps, events, SR_COUNT(users), 100, &error), SR_OK);
    for (int64_t i = 0; i < SR_COUNT(users); i++)
        assert_int_equal(events[i].time, expected[i]);

    assert_int_equal(stamp(&stamps, "b", SR_UNSET, 100), 101);
    assert_int_equal(stamp(&stamps, "d", SR_UNSET, 101), 101);
    assert_int_equal(stamp(&stamps, "a", 7, 102), 7);
    assert_int_equal(stamp(&stamps, "a", SR_UNSET, 102), 103);
    assert_int_equal(stamp(&stamps, "a", SR_UNSET, 200), 200);
    assert_int_equal(stamps.users.names.count, 1);
    sr_stamps_free(&stamps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_users_own_events_push_a_stamp_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
