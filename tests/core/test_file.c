/* Outputs that are not plain new files. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "tests/support/database.h"

static void an_empty_path_fails_the_probe(void **state) {
    (void)state;
    assert_fails(sr_output_probe("", &error), SR_USAGE, "the output path is empty");
}

static void the_probe_does_not_end_a_pipe(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    struct pollfd reader = {open("pipe", O_RDONLY | O_NONBLOCK), POLLIN};
    assert_ok(sr_output_probe("pipe", &error));
    assert_int_equal(poll(&reader, 1, 0), 0);
    close(reader.fd);
}

static void standard_output_is_written_in_place(void **state) {
    (void)state;
    make_database("d.db", "user,item\nu,a\n", NULL);
    write_text("all.csv", "earlier\n");
    run_ok("export d.db -o /dev/stdout >> all.csv");
    char *text = read_file("all.csv", NULL);
    assert_string_equal(text, "earlier\nuser,item,time,part\nu,a,,train\n");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(an_empty_path_fails_the_probe),
        scratch_test(the_probe_does_not_end_a_pipe),
        scratch_test(standard_output_is_written_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
