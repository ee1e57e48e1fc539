#include "core/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void sr_table_add(sr_table *table, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    sr_error error;
    if (length < 0 || sr_strings_add(&table->cells, text, (size_t)length, &error) != SR_OK)
        table->out_of_memory = true;
    if (length >= 0)
        free(text);
}

int sr_text_print(FILE *out, const char *text) {
    int width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            at++; /* U+0080 to U+009F are controls too. */
        else if (*at >= 0x20 && *at != 0x7f) {
            width += (*at & 0xc0) != 0x80;
            if (out)
                fputc(*at, out);
            continue;
        }
        width += 4;
        if (out)
            fprintf(out, "\\x%02x", *at);
    }
    return width;
}

static void print_cells(FILE *out, const sr_table *table) {
    int widths[64] = {0};
    int64_t columns = (int64_t)strlen(table->alignment);
    assert(columns <= SR_COUNT(widths) && table->cells.count % columns == 0);
    for (int64_t i = 0; i < table->cells.count; i++) {
        int width = sr_text_print(NULL, sr_strings_at(&table->cells, i));
        widths[i % columns] = (int)sr_max(widths[i % columns], width);
    }
    int owed = 0; /* Spaces are written only before text, so that no line ends in them. */
    for (int64_t i = 0; i < table->cells.count; i++) {
        const char *cell = sr_strings_at(&table->cells, i);
        int spare = widths[i % columns] - sr_text_print(NULL, cell);
        int before = table->alignment[i % columns] == 'r' ? spare : 0;
        owed += before;
        if (*cell) {
            fprintf(out, "%*s", owed, "");
            sr_text_print(out, cell);
            owed = 0;
        }
        owed += spare - before + 2;
        if (i % columns == columns - 1) {
            fputc('\n', out);
            owed = 0;
        }
    }
}

sr_status sr_table_print(FILE *out, sr_table *table, sr_error *error) {
    if (!table->out_of_memory)
        print_cells(out, table);
    sr_strings_free(&table->cells);
    return table->out_of_memory ? SR_NO_MEMORY(error) : SR_OK;
}
