/* Seeded random logs, written in each format and read back, against a plain sort of the same rows.
 */
#include <stdio.h>
#include <time.h>

#include "core/csv.h"
#include "core/random.h"
#include "tests/support/ingest.h"

enum { MAX_ROWS = 150, ID_SIZE = 48, USERS = 6, ITEMS = 12, TRIALS = 12 };

typedef enum id_style { ANY_TEXT, WORDS, NUMBERS, AMAZON } id_style;

typedef struct row {
    const char *user, *item;
    time_t seconds;
    int rating, arrival;
} row;

typedef struct random_log {
    char users[USERS][ID_SIZE], items[ITEMS][ID_SIZE];
    row rows[MAX_ROWS];
    int count;
    uint64_t key, draws;
} random_log;

typedef struct writer {
    const char *header;
    void (*write)(FILE *out, const row *event);
    id_style ids;
    bool timed;
} writer;

static int below(random_log *log, int64_t bound) {
    return (int)sr_random_below(log->key, log->draws++, bound);
}

static void make_id(char *id, random_log *log, id_style style, int number, bool user) {
    static const char *const pieces[] = {
        "0", "a", "é",  "报", "/",  "'",  "\\",   "-",  "%s", /* Words. */
        ",", ";", "\"", " ",  "\t", "\n", "\r\n", "::", "|"};
    *id = '\0';
    for (int i = style <= WORDS ? below(log, 5) : 0; i > 0; i--)
        id = stpcpy(id, pieces[below(log, style == WORDS ? 9 : SR_COUNT(pieces))]);
    sprintf(id, style != AMAZON ? "%d" : user ? "A%012d" : "B%09d", number + 1);
}

static void make_log(random_log *log, uint64_t seed, id_style style) {
    *log = (random_log){.key = seed};
    for (int i = 0; i < USERS; i++)
        make_id(log->users[i], log, style, i, true);
    for (int i = 0; i < ITEMS; i++)
        make_id(log->items[i], log, style, i, false);
    log->count = 1 + below(log, MAX_ROWS);
    /* Few distinct times, so that ties and repeats are common. */
    for (int i = 0; i < log->count; i++) {
        row *event = &log->rows[i];
        event->user = log->users[below(log, USERS)];
        event->item = log->items[below(log, ITEMS)];
        event->seconds = 1700000000 + below(log, 6) * 4321987;
        event->rating = 1 + below(log, 5);
        event->arrival = i;
    }
}

static void write_quoted(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text; text++)
        fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
    fputc('"', out);
}

static void write_csv(FILE *out, const row *event) {
    sr_csv_write(out, event->user);
    fputc(',', out);
    sr_csv_write(out, event->item);
    fprintf(out, ",%d,%ld\n", event->rating, (long)event->seconds);
}

static void write_spreadsheet(FILE *out, const row *event) {
    struct tm parts;
    char date[40];
    strftime(date, sizeof date, "%d %b %Y %T", gmtime_r(&event->seconds, &parts));
    fprintf(out, "%s;%d,0;", date, event->rating);
    write_quoted(out, event->item);
    fputc(';', out);
    write_quoted(out, event->user);
    fputs(event->arrival % 7 ? ";\r\n" : ";\r\n;;;;\r\n", out);
}

static void write_tsv(FILE *out, const row *event) {
    struct tm parts;
    char date[40];
    time_t local = event->seconds - 5400;
    strftime(date, sizeof date, "%FT%T.000-01:30", gmtime_r(&local, &parts));
    sr_csv_write(out, event->user);
    fputc('\t', out);
    sr_csv_write(out, event->item);
    fprintf(out, "\t%d\t%s\n", event->rating, date);
}

static void write_json(FILE *out, const row *event) {
    json_t *object =
        json_pack("{ss ss sf sI}", "user_id", event->user, "parent_asin", event->item, "rating",
                  (double)event->rating, "timestamp", (json_int_t)event->seconds * 1000);
    json_dumpf(object, out, event->arrival % 2 ? JSON_ENSURE_ASCII : JSON_SORT_KEYS);
    json_decref(object);
    fputc('\n', out);
}

static void write_four(FILE *out, const char *first, const char *second, const row *event,
                       const char *separator) {
    fprintf(out, "%s%s%s%s%d%s%ld\n", first, separator, second, separator, event->rating, separator,
            (long)event->seconds);
}

static void write_tabs(FILE *out, const row *event) {
    write_four(out, event->user, event->item, event, "\t");
}

static void write_colons(FILE *out, const row *event) {
    write_four(out, event->user, event->item, event, "::");
}

static void write_user_first(FILE *out, const row *event) {
    write_four(out, event->user, event->item, event, ",");
}

static void write_item_first(FILE *out, const row *event) {
    write_four(out, event->item, event->user, event, ",");
}

static void write_pair(FILE *out, const row *event) {
    fprintf(out, "%s %s\n", event->user, event->item);
}

static const writer writers[] = {
    {"user,item,rating,time\n", write_csv, ANY_TEXT, true},
    {"\xEF\xBB\xBFOrders\r\nOrder Date;Stars;SKU;Customer ID;\r\n", write_spreadsheet, ANY_TEXT,
     true},
    {"user\titem\trating\ttime\n", write_tsv, ANY_TEXT, true},
    {"", write_json, ANY_TEXT, true},
    {"user_id:token\titem_id:token\trating:float\ttimestamp:float\n", write_tabs, WORDS, true},
    {"", write_tabs, NUMBERS, true},
    {"", write_colons, NUMBERS, true},
    {"", write_user_first, AMAZON, true},
    {"", write_item_first, AMAZON, true},
    {"", write_pair, WORDS, false},
};

static void write_rows(const writer *format, const row *rows, int count) {
    FILE *out = fopen("log", "w");
    fputs(format->header, out);
    for (int i = 0; i < count; i++)
        format->write(out, &rows[i]);
    fclose(out);
}

static int compare_rows(const void *left, const void *right, void *timed) {
    const row *a = left, *b = right;
    int users = strcmp(a->user, b->user), times = timed ? (int)(a->seconds - b->seconds) : 0;
    return users ? users : times ? times : a->arrival - b->arrival;
}

static bool repeats_an_earlier_row(const row *rows, int at) {
    for (int i = 0; i < at; i++)
        if (!strcmp(rows[i].user, rows[at].user) && !strcmp(rows[i].item, rows[at].item) &&
            rows[i].seconds == rows[at].seconds)
            return true;
    return false;
}

/* Sorts the log, and returns what spell_database should give, to be freed. */
static char *expect(random_log *log, bool timed) {
    row *rows = log->rows;
    qsort_r(rows, (size_t)log->count, sizeof *rows, compare_rows, timed ? log : NULL);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < log->count; i++) {
        if (i == 0 || strcmp(rows[i].user, rows[i - 1].user) != 0)
            fprintf(out, "%s%s:", i ? "\n" : "", rows[i].user);
        if (!timed)
            fprintf(out, " %s", rows[i].item);
        else if (!repeats_an_earlier_row(rows, i))
            fprintf(out, " %s@%ld000*%d", rows[i].item, (long)rows[i].seconds, rows[i].rating);
    }
    fputc('\n', out);
    fclose(out);
    return text;
}

static void each_format_comes_back(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS * SR_COUNT(writers); seed++) {
        const writer *format = &writers[seed % SR_COUNT(writers)];
        random_log log;
        make_log(&log, seed, format->ids);
        write_rows(format, log.rows, log.count);
        char *expected = expect(&log, format->timed);
        assert_string_equal(ingest_file((sr_ingest_settings){0}), expected);
        free(expected);
    }
}

static void sequences_come_back(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        random_log log;
        make_log(&log, seed, WORDS);
        char *expected = expect(&log, false);
        FILE *out = fopen("log", "w");
        for (const char *c = expected; *c; c++)
            fputc(*c == ':' ? '\t' : *c, out);
        fclose(out);
        assert_string_equal(ingest_file((sr_ingest_settings){.format = SR_FORMAT_SEQUENCES}),
                            expected);
        free(expected);
    }
}

static void overlapping_appends_equal_one_ingest(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        random_log log;
        make_log(&log, seed, ANY_TEXT);
        remove("d.db");
        for (int done = 0; done < log.count;) {
            int first = below(&log, done + 1);
            done += 1 + below(&log, log.count - done);
            write_rows(&writers[below(&log, 4)], log.rows + first, done - first);
            ingest_file((sr_ingest_settings){.append = true});
        }
        char *expected = expect(&log, true);
        assert_string_equal(spell_database("d.db"), expected);
        free(expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_format_comes_back),
        scratch_test(sequences_come_back),
        scratch_test(overlapping_appends_equal_one_ingest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
