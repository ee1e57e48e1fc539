#include "study/page.h"

#include <string.h>

#include "study/charts.h"
#include "study/fields.h"
#include "study/findings.h"
#include "study/tables.h"
#include "study/words.h"

static const unsigned char TEMPLATE[] = {
#include "page.inc"
    0};
static const char SLOT[] = "@boards@";

static void write_tags(FILE *out, const sr_board *board) {
    if (sr_field_flag(board->first, "synthetic"))
        fputs(" <span class=\"tag\">synthetic data</span>", out);
    if (board->evaluation.sampled_negatives)
        fputs(" <span class=\"tag\">sampled metrics</span>", out);
    if (board->evaluation.on != SR_PART_TEST)
        fputs(" <span class=\"tag\">validation, not test</span>", out);
}

static sr_status write_findings(FILE *out, const sr_board *board, int number, sr_error *error) {
    sr_html(out, "<div class=\"findings\"><h4><a href=\"#board-%d\">%s</a>", number,
            board->label.text);
    write_tags(out, board);
    fputs("</h4>\n", out);
    sr_strings findings = {0};
    sr_status status = sr_findings_state(&findings, board, error);
    for (int64_t i = 0; i < findings.count; i++)
        sr_html(out, "<p>%s</p>\n", sr_strings_at(&findings, i));
    sr_strings_free(&findings);
    fputs("</div>\n", out);
    return status;
}

static void write_warning(FILE *out, sr_phrase warning) {
    if (warning.text[0])
        sr_html(out, "<p class=\"warning\">%s</p>\n", warning.text);
}

static void write_facts(FILE *out, const sr_board *board) {
    static const char *const counts[] = {"users", "items", "events"};
    fputs("<dl class=\"facts\">", out);
    for (int64_t i = 0; i < SR_COUNT(counts); i++)
        sr_html(out, "<div><dt>%s</dt><dd>%s</dd></div>", counts[i],
                sr_phrase_count(sr_field_integer(json_object_get(board->first, "data"), counts[i]))
                    .text);
    sr_html(out, "<div><dt>fingerprint</dt><dd>%s</dd></div></dl>\n<p>%s</p>\n",
            sr_field_text(board->first, "fingerprint"), sr_words_method(board).text);
    write_warning(out, sr_findings_cut_short(board));
    for (int64_t i = 0; i < board->entry_count; i++)
        write_warning(out, sr_findings_short_lists(&board->entries[i]));
}

static void write_scores(sr_sheet *sheet, const sr_board *board, int headline) {
    sr_chart_slices(sheet->out, board, headline);
    fputs("<details><summary>As a table, with the unseen targets</summary>", sheet->out);
    sr_tables_slices(sheet, board, headline);
    fputs("</details>\n", sheet->out);
    sr_chart_cross(sheet->out, board, headline);
    sr_chart_penalty(sheet, board, headline);
    sr_chart_pairs(sheet->out, board, headline, true);
    sr_chart_pairs(sheet->out, board, headline, false);
    if (board->pair_count) {
        fputs("<details><summary>The comparisons as tables</summary>", sheet->out);
        for (int64_t i = 0; i < board->pair_count; i++)
            sr_tables_pair(sheet, board, &board->pairs[i]);
        fputs("</details>\n", sheet->out);
    }
    sr_chart_cost(sheet->out, board, headline);
}

static void write_provenance(sr_sheet *sheet, const sr_board *board) {
    sr_phrase protocol = {""};
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(board->first, "protocol"), key, value) {
        sr_phrase_add_setting(&protocol, key, value);
    }
    sr_html(sheet->out,
            "<h3>What was run</h3><p class=\"note\">Protocol: %s</p>"
            "<details><summary>Settings, tuning and every run</summary>",
            protocol.text);
    sr_tables_provenance(sheet, board);
    fputs("</details>\n", sheet->out);
}

static void write_board(FILE *out, const sr_board *board, int number) {
    sr_sheet sheet = {out, SR_HTML};
    sr_html(out, "<section><h2 id=\"board-%d\">%s", number, board->label.text);
    write_tags(out, board);
    fputs("</h2>\n", out);
    write_facts(out, board);
    fputs("<h3>Leaderboard</h3>", out);
    sr_tables_leaderboard(&sheet, board);
    fputs("<nav>The charts show", out);
    for (int headline = 0; headline < SR_HEADLINES; headline++)
        sr_html(out, "<label for=\"metric-%d\">%s</label>", headline,
                sr_words_metric(board, board->headlines[headline]).text);
    fputs("</nav>\n", out);
    for (int headline = 0; headline < SR_HEADLINES; headline++) {
        sr_html(out, "<div class=\"metric-%d\">\n", headline);
        write_scores(&sheet, board, headline);
        fputs("</div>\n", out);
    }
    sr_chart_learning(out, board);
    sr_chart_workings(out, board);
    write_provenance(&sheet, board);
    fputs("</section>\n", out);
}

sr_status sr_page_write(FILE *out, const sr_results *results, sr_error *error) {
    const char *page = (const char *)TEMPLATE, *slot = strstr(page, SLOT);
    fwrite(page, 1, (size_t)(slot - page), out);
    for (int i = 0; i < results->board_count; i++)
        SR_TRY(write_findings(out, &results->boards[i], i + 1, error));
    for (size_t i = 0; i < json_array_size(results->failures); i++) {
        const json_t *failure = json_array_get(results->failures, i);
        sr_html(out, "<p class=\"warning\">A run is left out, %s: %s</p>\n",
                sr_field_text(failure, "folder"), sr_field_text(failure, "error"));
    }
    for (int i = 0; i < results->board_count; i++)
        write_board(out, &results->boards[i], i + 1);
    fputs(slot + strlen(SLOT), out);
    return SR_OK;
}
