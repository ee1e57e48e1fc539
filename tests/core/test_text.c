/* Ids, hashes, CSV fields and tables. */
#include "core/csv.h"
#include "core/hash.h"
#include "core/ids.h"
#include "core/table.h"
#include "tests/support/command.h"

static void ids_keep_their_numbers_as_the_table_grows(void **state) {
    (void)state;
    sr_ids ids = {0};
    assert_int_equal(sr_ids_find(&ids, "7", 1), -1);
    for (int i = 0; i < 4000; i++) {
        char id[16];
        int32_t index;
        size_t length = (size_t)snprintf(id, sizeof id, i % 2 ? "00%d" : "%d", i % 2000 / 2);
        assert_ok(sr_ids_add(&index, &ids, id, length, &error));
        assert_int_equal(index, i % 2000);
        assert_string_equal(sr_ids_at(&ids, index), id);
    }
    assert_int_equal(sr_ids_find(&ids, "007", 3), 15);
    assert_int_equal(sr_ids_find(&ids, "07", 2), -1);
    sr_ids_free(&ids);
}

static void every_bit_changes_the_hash(void **state) {
    (void)state;
    unsigned char bytes[21] = {0};
    uint64_t plain = sr_hash(0, bytes, sizeof bytes);
    assert_int_not_equal(sr_hash(0, bytes, sizeof bytes - 1), plain);
    for (size_t bit = 0; bit < 8 * sizeof bytes; bit++) {
        bytes[bit / 8] = (unsigned char)(1u << bit % 8);
        assert_int_not_equal(sr_hash(0, bytes, sizeof bytes), plain);
        bytes[bit / 8] = 0;
    }
}

static void csv_fields_come_back_whole(void **state) {
    (void)state;
    const char *fields[] = {"plain", "a,b", "12\" disc", " spaced ", "two\nlines", "=1+1"};
    FILE *out = fopen("record", "w");
    for (int64_t i = 0; i < SR_COUNT(fields); i++) {
        sr_csv_write(out, fields[i]);
        fputc(',', out);
    }
    sr_csv_write_text(out, "=A1&\"x\"");
    fclose(out);
    char *record = read_file("record", NULL);
    sr_strings read = {0};
    assert_ok(sr_csv_split(&read, record, "history", &error));
    assert_int_equal(read.count, SR_COUNT(fields) + 1);
    for (int64_t i = 0; i < SR_COUNT(fields); i++)
        assert_string_equal(sr_strings_at(&read, i), fields[i]);
    assert_string_equal(sr_strings_at(&read, read.count - 1), "'=A1&\"x\"");
    assert_fails(sr_csv_split(&read, "a,\"b", "history", &error), SR_USAGE,
                 "--history: bad quoting");
    sr_strings_free(&read);
    free(record);
}

static void tables_align_and_disarm_their_text(void **state) {
    (void)state;
    sr_table table = {.alignment = "lr"};
    const char *cells[] = {"café", "1", "\033[2J", "200"};
    for (int64_t i = 0; i < SR_COUNT(cells); i++)
        sr_table_add(&table, "%s", cells[i]);
    FILE *out = fopen("table", "w");
    assert_ok(sr_table_print(out, &table, &error));
    fclose(out);
    char *text = read_file("table", NULL);
    assert_string_equal(text, "café       1\n\\x1b[2J  200\n");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_keep_their_numbers_as_the_table_grows),
        cmocka_unit_test(every_bit_changes_the_hash),
        scratch_test(csv_fields_come_back_whole),
        scratch_test(tables_align_and_disarm_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
