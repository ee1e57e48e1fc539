#include "study/sheet.h"

#include <math.h>
#include <string.h>

/* A pair of texts that go around something. */
typedef const char *const wrapper[2];

typedef struct dialect {
    wrapper table, caption, header, row, header_cell, cell;
    const char *between_cells;
    wrapper header_aside, aside, number, bold, deviation;
    const char *minus, *less;
} dialect;

static const dialect dialects[] = {
    [SR_HTML] = {.table = {"", "</tbody></table></div>\n"},
                 .caption = {"<p class=\"note\">", "</p>\n<div class=\"scroll\"><table>"},
                 .header = {"<thead>", "</thead><tbody>\n"},
                 .row = {"<tr>", "</tr>\n"},
                 .header_cell = {"<th%s>", "</th>"},
                 .cell = {"<td%s>", "</td>"},
                 .between_cells = "",
                 .header_aside = {"<small>", "</small>"},
                 .aside = {" <small>", "</small>"},
                 .number = {"", ""},
                 .bold = {"<b>", "</b>"},
                 .deviation = {" <small>\u00b1", "</small>"},
                 .minus = "\u2212",
                 .less = "&lt;"},
    [SR_MARKDOWN] = {.table = {"", "\n"},
                     .caption = {"", "\n\n"},
                     .header = {"", "|\n"},
                     .row = {"| ", " |\n"},
                     .header_cell = {"", ""},
                     .cell = {"", ""},
                     .between_cells = " | ",
                     .header_aside = {" (", ")"},
                     .aside = {" (", ")"},
                     .number = {"", ""},
                     .bold = {"**", "**"},
                     .deviation = {" \u00b1 ", ""},
                     .minus = "-",
                     .less = "&lt;"},
    [SR_LATEX] = {.table = {"\\begin{table*}[htbp]\n\\centering\\small\n",
                            "\\bottomrule\n\\end{tabular}}\n\\end{table*}\n\n"},
                  .caption = {"\\caption{", "}\n\\smallskip\n\\resizebox{\\ifdim\\width>"
                                            "\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"},
                  .header = {"\\toprule\n", "\\midrule\n"},
                  .row = {"", " \\\\\n"},
                  .header_cell = {"\\shortstack{\\strut ", "}"},
                  .cell = {"", ""},
                  .between_cells = " & ",
                  .header_aside = {"\\\\{\\scriptsize ", "}"},
                  .aside = {" {\\scriptsize ", "}"},
                  .number = {"$", "$"},
                  .bold = {"\\mathbf{", "}"},
                  .deviation = {"\\,{\\scriptsize$\\pm", "$}"},
                  .minus = "-",
                  .less = "{<}"},
};

static void put_wrapped(const sr_sheet *sheet, const wrapper around, const char *text) {
    fputs(around[0], sheet->out);
    sr_markup_escape(sheet->out, sheet->markup, text);
    fputs(around[1], sheet->out);
}

void sr_sheet_open(sr_sheet *sheet, const char *alignment, const char *caption) {
    const dialect *words = &dialects[sheet->markup];
    sheet->alignment = sr_phrase_of("%s", alignment);
    sheet->cells = 0;
    fputs(words->table[0], sheet->out);
    put_wrapped(sheet, words->caption, caption);
    if (sheet->markup == SR_LATEX)
        fprintf(sheet->out, "\\begin{tabular}{%s}\n", alignment);
    fputs(words->header[0], sheet->out);
}

void sr_sheet_close(sr_sheet *sheet) {
    fputs(dialects[sheet->markup].table[1], sheet->out);
}

static int columns(const sr_sheet *sheet) {
    return (int)strlen(sheet->alignment.text);
}

static bool in_header(const sr_sheet *sheet) {
    return sheet->cells < columns(sheet);
}

static void begin_cell(const sr_sheet *sheet) {
    const dialect *words = &dialects[sheet->markup];
    int column = sheet->cells % columns(sheet);
    fputs(column ? words->between_cells : words->row[0], sheet->out);
    fprintf(sheet->out, in_header(sheet) ? words->header_cell[0] : words->cell[0],
            sheet->alignment.text[column] == 'l' ? " class=\"words\"" : "");
}

static void end_cell(sr_sheet *sheet) {
    const dialect *words = &dialects[sheet->markup];
    fputs(in_header(sheet) ? words->header_cell[1] : words->cell[1], sheet->out);
    if (++sheet->cells % columns(sheet) == 0)
        fputs(words->row[1], sheet->out);
    if (sheet->cells != columns(sheet))
        return;
    for (int column = 0; column < columns(sheet) && sheet->markup == SR_MARKDOWN; column++)
        fputs(sheet->alignment.text[column] == 'l' ? "| :-- " : "| --: ", sheet->out);
    fputs(words->header[1], sheet->out);
}

void sr_sheet_text(sr_sheet *sheet, const char *text, const char *aside) {
    const dialect *words = &dialects[sheet->markup];
    begin_cell(sheet);
    sr_markup_escape(sheet->out, sheet->markup, text);
    if (aside[0])
        put_wrapped(sheet, in_header(sheet) ? words->header_aside : words->aside, aside);
    end_cell(sheet);
}

void sr_sheet_number(sr_sheet *sheet, const char *number, double deviation, bool bold) {
    if (!strcmp(number, "n/a")) {
        sr_sheet_text(sheet, number, "");
        return;
    }
    const dialect *words = &dialects[sheet->markup];
    const char *sign = number[0] == '-' ? words->minus : number[0] == '<' ? words->less : "";
    begin_cell(sheet);
    fprintf(sheet->out, "%s%s%s%s%s%s", words->number[0], bold ? words->bold[0] : "", sign,
            number + (sign[0] != '\0'), bold ? words->bold[1] : "", words->number[1]);
    if (!isnan(deviation))
        put_wrapped(sheet, words->deviation, sr_phrase_of("%.4f", deviation).text);
    end_cell(sheet);
}
