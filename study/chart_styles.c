#include <string.h>

#include "study/charts.h"
#include "study/markup.h"

/* Each trained model has a colour of its own, which its BFT version shares. */
static int family_of(const sr_model_kind *kind) {
    const char *name = kind->backbone ? kind->backbone : kind->name;
    int family = 0;
    for (const sr_model_kind *row = sr_model_kinds; strcmp(row->name, name); row++)
        family += row->encoder && !row->backbone;
    return family % SR_CHART_COLOURS;
}

/* Whether an entry needs a spare colour: it is another tool's, or its model's is taken. */
static bool is_extra(const sr_board *board, const sr_entry *entry) {
    for (const sr_entry *earlier = board->entries; earlier < entry; earlier++)
        if (earlier->kind == entry->kind)
            return !sr_entry_is_baseline(entry);
    return !entry->kind;
}

int sr_chart_colour(const sr_board *board, const sr_entry *entry) {
    if (sr_entry_is_baseline(entry))
        return -1;
    if (!is_extra(board, entry))
        return family_of(entry->kind);
    int uses[SR_CHART_COLOURS] = {0}, colour = 0;
    for (int64_t i = 0; i < board->entry_count; i++)
        if (board->entries[i].kind && board->entries[i].kind->encoder)
            uses[family_of(board->entries[i].kind)] = 1;
    for (const sr_entry *other = board->entries; other <= entry; other++) {
        if (!is_extra(board, other))
            continue;
        colour = 0;
        for (int candidate = 1; candidate < SR_CHART_COLOURS; candidate++)
            colour = uses[candidate] < uses[colour] ? candidate : colour;
        uses[colour]++;
    }
    return colour;
}

sr_phrase sr_chart_style(const sr_board *board, const sr_entry *entry) {
    int colour = sr_chart_colour(board, entry);
    if (colour < 0)
        return sr_phrase_of("plain");
    return sr_phrase_of("c%d%s", colour, entry->kind && entry->kind->backbone ? " hollow" : "");
}

void sr_chart_name(FILE *out, const sr_board *board, const sr_entry *entry) {
    sr_html(out, "<i class=\"key %s\"></i>%s", sr_chart_style(board, entry).text,
            entry->label.text);
}
