#include "study/tables.h"

#include <string.h>

#include "study/fields.h"
#include "study/findings.h"
#include "study/pairs.h"
#include "study/words.h"

/* Opens a table with `left` columns flush left, where scores line up with or without a deviation,
 * and then `right` flush right. Away from the page, a caption must stand alone. */
static void open_table(sr_sheet *sheet, const sr_board *board, int64_t left, int64_t right,
                       sr_phrase caption) {
    if (sheet->markup != SR_HTML)
        caption = sr_phrase_of("%s. %s", sr_words_board(board).text, caption.text);
    if (sheet->markup == SR_LATEX)
        sr_phrase_add(&caption, " ", "%s", sr_words_method(board).text);
    sr_phrase alignment = {""};
    memset(alignment.text, 'l', (size_t)left);
    memset(alignment.text + left, 'r', (size_t)right);
    sr_sheet_open(sheet, alignment.text, caption.text);
}

static void add_titles(sr_sheet *sheet, const char *const *titles) {
    for (; *titles; titles++)
        sr_sheet_text(sheet, *titles, "");
}

static void add_line(sr_sheet *sheet, sr_phrase line) {
    sr_sheet_text(sheet, line.text, "");
}

static void add_score(sr_sheet *sheet, const sr_board *board, const sr_entry *entry, int64_t metric,
                      int64_t slice) {
    double best = 0;
    for (int64_t i = 0; i < board->entry_count; i++)
        best = fmax(best, sr_board_score(board, &board->entries[i], metric, slice)->mean);
    const sr_score *score = sr_board_score(board, entry, metric, slice);
    sr_sheet_number(sheet, sr_words_score(score->mean).text, score->deviation,
                    board->entry_count > 1 && best > 0 && score->mean == best);
}

static sr_phrase spell_count(double count) {
    return isnan(count) ? sr_phrase_of("n/a") : sr_phrase_count(llround(count));
}

static sr_phrase spell_bytes(double bytes) {
    return isnan(bytes) ? sr_phrase_of("n/a")
                        : sr_phrase_of("%s MB", spell_count(bytes / 1e6).text);
}

static const char *spread_note(const sr_board *board) {
    for (int64_t i = 0; i < board->entry_count; i++)
        if (board->entries[i].count > 1)
            return "Mean and standard deviation over seeds. ";
    return "";
}

void sr_tables_leaderboard(sr_sheet *sheet, const sr_board *board) {
    open_table(sheet, board, 2 + board->metric_count, 4,
               sr_phrase_of("%sBold marks the highest, not significance. Coverage is the share of "
                            "the catalogue in anyone's top 10. Baselines have no seed.",
                            spread_note(board)));
    add_titles(sheet, (const char *[]){"Model", "Seeds", NULL});
    for (int64_t metric = 0; metric < board->metric_count; metric++)
        add_line(sheet, sr_words_metric(board, metric));
    add_titles(sheet, (const char *[]){"Coverage", "Parameters", "Training", "Memory", NULL});
    for (int64_t i = 0; i < board->entry_count; i++) {
        const sr_entry *entry = &board->entries[i];
        add_line(sheet, entry->label);
        add_line(sheet, sr_words_seeds(entry));
        for (int64_t metric = 0; metric < board->metric_count; metric++)
            add_score(sheet, board, entry, metric, 0);
        double coverage = sr_entry_mean(entry, "overall", "coverage@10");
        add_line(sheet,
                 isnan(coverage) ? sr_phrase_of("n/a") : sr_phrase_of("%.1f%%", 100 * coverage));
        double parameters = sr_entry_mean(entry, "training", "parameters");
        add_line(sheet, spell_count(parameters > 0 ? parameters : NAN));
        add_line(sheet, sr_words_seconds(sr_entry_mean(entry, NULL, "train_seconds")));
        add_line(sheet, spell_bytes(sr_entry_mean(entry, NULL, "peak_memory_bytes")));
    }
    sr_sheet_close(sheet);
}

void sr_tables_slices(sr_sheet *sheet, const sr_board *board, int headline) {
    int64_t metric = board->headlines[headline], count = board->slices.main_count;
    open_table(
        sheet, board, 1 + count, 0,
        sr_phrase_of("%s by the target's number of training events (item) and by the user's "
                     "number of earlier events (history), each with its bounds. %sBold marks "
                     "the highest, not significance.",
                     sr_words_metric(board, metric).text, spread_note(board)));
    sr_sheet_text(sheet, "Model", "");
    for (int64_t s = 0; s < count; s++)
        sr_sheet_text(sheet, sr_words_slice(&board->slices.at[s]).text,
                      sr_words_bounds(&board->slices.at[s]).text);
    sr_sheet_text(sheet, "n", "");
    for (int64_t s = 0; s < count; s++)
        add_line(sheet, sr_phrase_count(board->slices.at[s].n));
    for (int64_t i = 0; i < board->entry_count; i++) {
        add_line(sheet, board->entries[i].label);
        for (int64_t s = 0; s < count; s++)
            add_score(sheet, board, &board->entries[i], metric, s);
    }
    sr_sheet_close(sheet);
}

void sr_tables_pair(sr_sheet *sheet, const sr_board *board, const sr_pair *pair) {
    open_table(
        sheet, board, 1, 1 + 4 * SR_HEADLINES,
        sr_phrase_of("%s minus %s, paired by user, with 95%% intervals over %s. Each metric's "
                     "p-values are Holm-corrected over the slices; bold marks p below 0.05.%s",
                     pair->model->label.text, pair->baseline->label.text, sr_words_over(pair),
                     sr_words_unequal_inputs(pair->model, pair->baseline).text));
    add_titles(sheet, (const char *[]){"Slice", "n", NULL});
    for (int h = 0; h < SR_HEADLINES; h++) {
        sr_sheet_text(sheet, sr_words_metric(board, board->headlines[h]).text, "difference");
        add_titles(sheet, (const char *[]){"low", "high", "p", NULL});
    }
    for (int64_t s = 0; s < board->slices.main_count; s++) {
        const sr_slice *slice = &board->slices.at[s];
        sr_sheet_text(sheet, sr_words_slice(slice).text, sr_words_bounds(slice).text);
        add_line(sheet, sr_phrase_count(slice->n));
        for (int h = 0; h < SR_HEADLINES; h++) {
            const sr_difference *one = &pair->differences[h][s];
            bool significant = sr_difference_significant(one);
            sr_sheet_number(sheet, sr_words_difference(one->difference).text, NAN, significant);
            sr_sheet_number(sheet, sr_words_difference(one->low).text, NAN, false);
            sr_sheet_number(sheet, sr_words_difference(one->high).text, NAN, false);
            sr_sheet_number(sheet, sr_words_p(one->p_holm).text, NAN, significant);
        }
    }
    sr_sheet_close(sheet);
}

static void add_trials(sr_sheet *sheet, const sr_entry *entry) {
    const json_t *tuning = json_object_get(sr_entry_first(entry), "tuning");
    const json_t *trials = json_object_get(tuning, "trials");
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const char *settings = sr_field_text(json_array_get(trials, i), "settings");
        double ndcg = sr_field_number(json_array_get(trials, i), "valid_ndcg@10");
        add_titles(sheet, (const char *[]){entry->label.text, settings, NULL});
        if (isnan(ndcg))
            sr_sheet_text(sheet, "failed", "");
        else
            sr_sheet_number(sheet, sr_words_score(ndcg).text, NAN,
                            !strcmp(settings, sr_field_text(tuning, "chosen")));
    }
}

static void tuning_table(sr_sheet *sheet, const sr_board *board) {
    bool tuned = false;
    for (int64_t i = 0; i < board->entry_count; i++)
        tuned |= json_is_object(json_object_get(sr_entry_first(&board->entries[i]), "tuning"));
    if (!tuned)
        return;
    sr_sheet_open(sheet, "llr",
                  "Tuning, on validation alone and with the first seed. Bold marks the choice.");
    add_titles(sheet, (const char *[]){"Model", "Trial", "Validation NDCG@10", NULL});
    for (int64_t i = 0; i < board->entry_count; i++)
        add_trials(sheet, &board->entries[i]);
    sr_sheet_close(sheet);
}

/* The first trained model's settings in full, and the others' where they differ from those. */
static void settings_table(sr_sheet *sheet, const sr_board *board) {
    const sr_entry *reference = NULL;
    for (int64_t i = 0; i < board->entry_count; i++) {
        const sr_entry *entry = &board->entries[i];
        if (!sr_entry_is_network(entry))
            continue;
        sr_phrase line = {""};
        if (!reference) {
            sr_sheet_open(sheet, "ll",
                          "Settings: all of them in the first row, and after it those that differ. "
                          "A model ignores the ones that are for other models.");
            add_titles(sheet, (const char *[]){"Model", "Settings", NULL});
        }
        const char *key;
        json_t *value;
        json_object_foreach((json_t *)entry->settings, key, value) {
            if (!reference || !json_equal(value, json_object_get(reference->settings, key)))
                sr_phrase_add_setting(&line, key, value);
        }
        add_titles(sheet, (const char *[]){entry->label.text, line.text[0] ? line.text : "the same",
                                           NULL});
        reference = reference ? reference : entry;
    }
    if (reference)
        sr_sheet_close(sheet);
}

static void add_run(sr_sheet *sheet, const sr_entry *entry, const json_t *record) {
    const json_t *training = json_object_get(record, "training");
    int epochs = (int)json_array_size(json_object_get(training, "epochs"));
    add_line(sheet, entry->label);
    add_line(sheet, sr_entry_is_baseline(entry)
                        ? sr_phrase_of("-")
                        : sr_phrase_of("%lld", (long long)sr_field_integer(record, "seed")));
    add_line(sheet, sr_words_score(sr_field_number(json_object_get(record, "overall"), "ndcg@10")));
    add_line(sheet, epochs ? sr_phrase_of("%d of %d", (int)sr_field_integer(training, "best_epoch"),
                                          epochs)
                           : sr_phrase_of("-"));
    add_line(sheet, sr_words_seconds(sr_field_number(record, "train_seconds")));
    add_line(sheet, spell_bytes(sr_field_number(record, "peak_memory_bytes")));
    add_titles(sheet, (const char *[]){sr_field_text(record, "device"),
                                       sr_field_text(record, "seqrec_version"), NULL});
}

void sr_tables_provenance(sr_sheet *sheet, const sr_board *board) {
    settings_table(sheet, board);
    tuning_table(sheet, board);
    sr_sheet_open(sheet, "lrrrrrrr", "Runs. Memory is the peak on the host, the data included.");
    add_titles(sheet,
               (const char *[]){"Model", "Seed", sr_words_metric(board, board->headlines[0]).text,
                                "Best epoch", "Training", "Memory", "Device", "Version", NULL});
    for (int64_t i = 0; i < board->entry_count; i++)
        for (int64_t run = 0; run < board->entries[i].count; run++)
            add_run(sheet, &board->entries[i], json_array_get(board->entries[i].runs, (size_t)run));
    sr_sheet_close(sheet);
}

static void write_tables(sr_sheet *sheet, const sr_board *board) {
    sr_tables_leaderboard(sheet, board);
    for (int headline = 0; headline < SR_HEADLINES; headline++)
        sr_tables_slices(sheet, board, headline);
    for (int64_t i = 0; i < board->pair_count; i++)
        sr_tables_pair(sheet, board, &board->pairs[i]);
}

static void write_markdown(FILE *out, const char *opening, const char *text) {
    fputs(opening, out);
    sr_markup_escape(out, SR_MARKDOWN, text);
    fputs("\n\n", out);
}

sr_status sr_tables_markdown(FILE *out, const sr_results *results, sr_error *error) {
    sr_sheet sheet = {out, SR_MARKDOWN};
    sr_status status = SR_OK;
    for (int64_t i = 0; i < results->board_count && status == SR_OK; i++) {
        const sr_board *board = &results->boards[i];
        write_markdown(out, "## ", sr_words_board(board).text);
        write_markdown(out, "", sr_words_method(board).text);
        sr_strings findings = {0};
        status = sr_findings_state(&findings, board, error);
        for (int64_t f = 0; f < findings.count; f++)
            write_markdown(out, "- ", sr_strings_at(&findings, f));
        sr_strings_free(&findings);
        write_tables(&sheet, board);
    }
    return status;
}

sr_status sr_tables_latex(FILE *out, const sr_results *results, sr_error *error) {
    (void)error;
    sr_sheet sheet = {out, SR_LATEX};
    fputs("% Needs \\usepackage{booktabs,graphicx}.\n\n", out);
    for (int64_t i = 0; i < results->board_count; i++)
        write_tables(&sheet, &results->boards[i]);
    return SR_OK;
}
