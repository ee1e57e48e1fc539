#include "core/csv.h"

#include <csv.h>
#include <string.h>

typedef struct splitter {
    sr_strings *fields;
    sr_status status;
    sr_error *error;
} splitter;

static void take_field(void *text, size_t length, void *context) {
    splitter *split = context;
    if (split->status == SR_OK)
        split->status = sr_strings_add(split->fields, text, length, split->error);
}

sr_status sr_csv_split(sr_strings *fields, const char *record, const char *flag, sr_error *error) {
    struct csv_parser parser;
    splitter split = {fields, SR_OK, error};
    size_t length = strlen(record);
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_parse(&parser, record, length, take_field, NULL, &split) != length ||
        csv_fini(&parser, take_field, NULL, &split) != 0)
        split.status = SR_MISUSE(error,
                                 "--%s: bad quoting in '%.200s'; put a value that holds a comma or "
                                 "a quote in double quotes, and double its quotes",
                                 flag, record);
    csv_free(&parser);
    return split.status;
}

void sr_csv_write(FILE *out, const char *text) {
    size_t length = strlen(text);
    if (strpbrk(text, ",\"\r\n\t") || (length && (text[0] == ' ' || text[length - 1] == ' ')))
        csv_fwrite(out, text, length);
    else
        fputs(text, out);
}

void sr_csv_write_text(FILE *out, const char *text) {
    if (!text[0] || !strchr("=+-@\t\r", text[0])) {
        sr_csv_write(out, text);
        return;
    }
    fputs("\"'", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}
