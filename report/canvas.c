#include "report/canvas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "core/table.h"

enum { GAP = 22 };
static const double LETTER = 6.4, TITLE_LETTER = 7.4;

static const unsigned char STYLE[] = {
#include "chart.inc"
    0};

void sr_chart_begin(sr_chart *chart, sr_canvas *canvas, int per_row) {
    *chart = (sr_chart){canvas, per_row};
    if (canvas->status == SR_OK && !(chart->out = open_memstream(&chart->bytes, &chart->size)))
        canvas->status = SR_NO_MEMORY(&canvas->error);
    if (!chart->out) /* The page will not be kept. */
        chart->out = canvas->page;
}

/* HTML ignores the place of an outermost <svg>, so the page and the file take the same bytes. */
void sr_chart_panel(sr_chart *chart, double width, double height, const char *title,
                    const char *subtitle) {
    if (chart->panels && chart->panels % chart->per_row == 0) {
        chart->left = 0;
        chart->top = chart->height + GAP;
    }
    fputs(chart->panels++ ? "</svg>\n" : "", chart->out);
    sr_html(chart->out,
            "<svg class=\"panel\" role=\"img\" x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" "
            "height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">",
            chart->left, chart->top, width, height, width, height);
    sr_chart_text(chart->out, "title", 0, 9, title, width * LETTER / TITLE_LETTER);
    sr_chart_text(chart->out, "soft", 0, 25, subtitle, width);
    chart->width = fmax(chart->width, chart->left + width);
    chart->height = fmax(chart->height, chart->top + height);
    chart->left += width + GAP;
}

/* It brings its own white ground, since its dark text may be shown on a dark page. */
static sr_status write_file(const sr_chart *chart, const char *name, sr_error *error) {
    sr_text path = sr_text_of("%s-%s.svg", chart->canvas->stem.text, name);
    sr_output output;
    sr_status status = sr_output_open(&output, path.text, error);
    if (status == SR_OK)
        fprintf(output.stream,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" "
                "height=\"%.0f\">\n<style>\n%s</style>\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                chart->width, chart->height, (const char *)STYLE, chart->bytes);
    return sr_output_close(&output, status, error);
}

void sr_chart_end(sr_chart *chart, const char *name) {
    sr_canvas *canvas = chart->canvas;
    if (chart->out == canvas->page)
        return;
    fputs("</svg>\n", chart->out);
    if (ferror(chart->out) | fclose(chart->out) || !chart->bytes) {
        canvas->status = SR_NO_MEMORY(&canvas->error);
    } else if (chart->panels) {
        fprintf(canvas->page, "<div class=\"panels\">%s</div>\n", chart->bytes);
        canvas->status = write_file(chart, name, &canvas->error);
    }
    free(chart->bytes);
}

double sr_chart_measure(const char *text) {
    return LETTER * sr_text_print(NULL, text);
}

void sr_chart_text(FILE *out, const char *style, double x, double y, const char *text,
                   double room) {
    if (!*text)
        return;
    sr_html(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" dy=\"4\">", style, x, y);
    if (sr_chart_measure(text) <= room + 0.5) {
        sr_html(out, "%s</text>", text);
        return;
    }
    const char *end = text;
    for (int letters = (int)(room / LETTER) - 1; *end && (letters > 0 || (*end & 0xc0) == 0x80);
         end++)
        letters -= (*end & 0xc0) != 0x80;
    sr_html(out, "%s\u2026<title>%s</title></text>",
            sr_text_of("%.*s", (int)(end - text), text).text, text);
}
