/* An item file's rows to titles and tags. */
#include <stdlib.h>
#include <string.h>

#include "core/csv.h"
#include "ingest/columns.h"
#include "ingest/markup.h"
#include "ingest/reader.h"

enum { TAG_COLUMN_LIMIT = 32, FIRST_GENRE = 5 };

/* MovieLens 100K has a column of 0 or 1 for each. */
static const char *const genres[] = {
    "unknown",     "Action", "Adventure", "Animation", "Children's", "Comedy",  "Crime",
    "Documentary", "Drama",  "Fantasy",   "Film-Noir", "Horror",     "Musical", "Mystery",
    "Romance",     "Sci-Fi", "Thriller",  "War",       "Western"};

typedef struct item_reader {
    sr_reader *reader;
    sr_rows *rows;
    sr_header header;
    int64_t item, title, tags[TAG_COLUMN_LIMIT], tag_count; /* Columns; -1 for no title. */
    bool genre_flags, markup;
    int64_t listed, logged; /* Rows, and those whose item has events. */
    char text[SR_TEXT_LIMIT + 1];
    char tag_list[SR_TEXT_LIMIT + 3]; /* With a | before and after each tag. */
} item_reader;

static char *trim(char *text) {
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    for (char *end = text + strlen(text); end > text && strchr(spaces, end[-1]);)
        *--end = '\0';
    return text;
}

/* Leaves a field's text in `self->text`. */
static sr_status take_text(item_reader *self, int64_t column, const char *what, sr_error *error) {
    const char *text = sr_rows_field(self->rows, column);
    size_t length = strlen(text);
    if (length > SR_TEXT_LIMIT)
        return SR_REFUSE_ROW(error, "the %s '%.40s...' is longer than the limit of %d bytes", what,
                             text, SR_TEXT_LIMIT);
    SR_TRY(sr_check_utf8(text, what, error));
    memcpy(self->text, text, length + 1);
    if (self->markup)
        sr_markup_strip(self->text);
    return SR_OK;
}

static sr_status add_tag(item_reader *self, const char *tag, sr_error *error) {
    size_t used = strlen(self->tag_list), length = strlen(tag);
    if (length == 0 || !strcmp(tag, "(no genres listed)"))
        return SR_OK;
    if (used + length + 2 > sizeof self->tag_list)
        return SR_REFUSE_ROW(error, "the tags are longer than the limit of %d bytes",
                             SR_TEXT_LIMIT);
    char *end = self->tag_list + used;
    sprintf(end, "%s|", tag);
    if (memmem(self->tag_list, used, end - 1, length + 2))
        *end = '\0';
    return SR_OK;
}

static sr_status gather_tags(item_reader *self, sr_error *error) {
    memcpy(self->tag_list, "|", 2);
    for (int64_t i = 1; self->genre_flags && i < SR_COUNT(genres); i++)
        if (!strcmp(sr_rows_field(self->rows, FIRST_GENRE + i), "1"))
            SR_TRY(add_tag(self, genres[i], error));
    for (int64_t i = 0; i < self->tag_count; i++) {
        SR_TRY(take_text(self, self->tags[i], "tag list", error));
        bool spaced = strstr(sr_strings_at(&self->header.names, self->tags[i]), ":token_seq");
        for (char *rest = self->text, *tag; (tag = strsep(&rest, spaced ? "| " : "|"));)
            SR_TRY(add_tag(self, trim(tag), error));
    }
    self->tag_list[sr_max(1, (int64_t)strlen(self->tag_list) - 1)] = '\0';
    return SR_OK;
}

static sr_status take_item(void *context, sr_error *error) {
    item_reader *self = context;
    sr_draft *draft = &self->reader->draft;
    if (self->header.dialect.syntax != SR_JSON)
        SR_TRY(sr_header_check_row(&self->header, self->rows, error));
    const char *item = sr_rows_field(self->rows, self->item);
    bool logged = sr_ids_find(&draft->items, item, strlen(item)) >= 0;
    if (logged || !self->reader->settings->logged_items_only) {
        SR_TRY(sr_check_utf8(item, "item id", error));
        SR_TRY(gather_tags(self, error));
        SR_TRY(take_text(self, self->title, "title", error));
        SR_TRY(sr_draft_describe(draft, item, trim(self->text), self->tag_list + 1, error));
    }
    self->listed++;
    self->logged += logged;
    return SR_OK;
}

static sr_status choose_tags(item_reader *self, sr_error *error) {
    const char *given = self->reader->settings->tags_col;
    const sr_strings *names = &self->header.names;
    for (int64_t i = 0; !given && i < names->count && self->tag_count < TAG_COLUMN_LIMIT; i++)
        if (sr_role_has(&sr_tags_role, sr_strings_at(names, i)))
            self->tags[self->tag_count++] = i;
    sr_strings list = {0};
    sr_status status = given ? sr_csv_split(&list, given, "tags-col", error) : SR_OK;
    if (list.count > TAG_COLUMN_LIMIT)
        status = SR_FAIL(error, "--tags-col names more than %d columns", TAG_COLUMN_LIMIT);
    for (int64_t i = 0; status == SR_OK && i < list.count; i++) {
        sr_wish wish = {&sr_tags_role, sr_strings_at(&list, i)};
        status = sr_header_choose(&self->tags[self->tag_count], &self->header, wish, error);
        self->tag_count += self->tags[self->tag_count] >= 0;
    }
    sr_strings_free(&list);
    return status;
}

static sr_status choose_columns(item_reader *self, sr_wish item, sr_wish title, sr_error *error) {
    /* A catalogue may have several ids for an item. The one to take has the name that the log's
     * column has, or without a log the name in --item-col. */
    if (*self->reader->item_column)
        item.given = self->reader->item_column;
    if (item.given && (!item.given[strspn(item.given, "0123456789")] ||
                       sr_header_lookup(&self->header, item.given) < 0))
        item.given = NULL;
    SR_TRY(sr_header_choose(&self->item, &self->header, item, error));
    if (self->item < 0)
        return sr_header_lacks(&self->header, item, error);
    SR_TRY(sr_header_choose(&self->title, &self->header, title, error));
    SR_TRY(choose_tags(self, error));
    if (self->title < 0 && self->tag_count == 0)
        return SR_FAIL(error, "no column has a usual name for a title or tags; name them with "
                              "--title-col and --tags-col");
    return SR_OK;
}

static sr_status add_names(sr_header *header, const char *const *names, int64_t count,
                           sr_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (sr_header_lookup(header, names[i]) < 0)
            SR_TRY(sr_strings_add(&header->names, names[i], strlen(names[i]), error));
    return SR_OK;
}

static sr_status read_json_header(item_reader *self, sr_error *error) {
    SR_TRY(sr_header_from_json(&self->header, self->rows, error));
    self->rows->lists = true;
    self->markup = sr_header_lookup(&self->header, "asin") >= 0 ||
                   sr_header_lookup(&self->header, "parent_asin") >= 0;
    /* Amazon's files leave out what an item lacks, at times for thousands of lines on end. */
    static const char *const usual[] = {"title", "brand"};
    return add_names(&self->header, usual, self->markup ? SR_COUNT(usual) : 0, error);
}

static bool first_row_has(sr_rows *rows, sr_dialect dialect, int64_t fields) {
    sr_rows_rewind(rows, dialect, true);
    return sr_rows_peek(rows) && rows->fields.count == fields;
}

/* movies.dat and u.item, which are Latin-1. */
static sr_status read_movielens_header(item_reader *self, sr_error *error) {
    static const char *const listed[] = {"id", "title", "genres"};
    static const char *const flagged[] = {"id", "title", "release", "video release", "address"};
    static const sr_dialect bars = {SR_BARE, "|", "bars"};
    if (first_row_has(self->rows, sr_colons_dialect, SR_COUNT(listed))) {
        SR_TRY(add_names(&self->header, listed, SR_COUNT(listed), error));
    } else if (first_row_has(self->rows, bars, FIRST_GENRE + SR_COUNT(genres))) {
        SR_TRY(add_names(&self->header, flagged, SR_COUNT(flagged), error));
        SR_TRY(add_names(&self->header, genres, SR_COUNT(genres), error));
        self->genre_flags = true;
    } else {
        return SR_OK;
    }
    self->header.dialect = self->rows->dialect;
    sr_lines *lines = &self->rows->lines;
    return lines->encoding ? SR_OK : sr_lines_decode(lines, "ISO-8859-1", error);
}

static sr_status detect(item_reader *self, sr_error *error) {
    const sr_ingest_settings *settings = self->reader->settings;
    sr_wish wishes[] = {{&sr_listed_item_role, settings->item_col},
                        {&sr_title_role, settings->title_col},
                        {&sr_tags_role, settings->tags_col}};
    const sr_strings *names = &self->header.names;
    if (sr_rows_are_json(self->rows))
        SR_TRY(read_json_header(self, error));
    else
        SR_TRY(read_movielens_header(self, error));
    for (int needed = 2; needed > 0 && names->count == 0; needed--)
        SR_TRY(sr_header_seek(&self->header, self->rows, wishes, 3, needed, error));
    if (names->count == 0)
        return SR_FAIL(error, "cannot find a header, such as item_id,title,tags; name its columns "
                              "with --item-col, --title-col and --tags-col");
    SR_TRY(choose_columns(self, wishes[0], wishes[1], error));
    /* Only the members in use are read: the others may hold anything. */
    for (int64_t i = 0; self->rows->lists && i < names->count; i++) {
        bool used = i == self->item || i == self->title;
        for (int64_t tag = 0; tag < self->tag_count; tag++)
            used |= i == self->tags[tag];
        SR_TRY(sr_strings_add(&self->rows->keys, sr_strings_at(names, i),
                              used ? sr_strings_length(names, i) : 0, error));
    }
    return SR_OK;
}

static void describe(const item_reader *self, const char *name) {
    const sr_strings *names = &self->header.names;
    char tags[256];
    snprintf(tags, sizeof tags, "%s", self->genre_flags ? "genres" : self->tag_count ? "" : "none");
    for (int64_t i = 0; i < self->tag_count; i++) {
        size_t used = strlen(tags);
        snprintf(tags + used, sizeof tags - used, "%s%s", used ? " + " : "",
                 sr_strings_at(names, self->tags[i]));
    }
    sr_report_note(self->reader->reporter,
                   "%s: %lld rows of items; item = %s, title = %s, tags = %s", name,
                   (long long)self->listed, sr_strings_at(names, self->item),
                   self->title < 0 ? "none" : sr_strings_at(names, self->title), tags);
    if (self->logged == 0 && self->reader->draft.count > 0)
        sr_report_warning(self->reader->reporter, "no item of %s occurs in the log", name);
}

static sr_status read_items(item_reader *self, sr_error *error) {
    const char *name = sr_source_name(self->rows->lines.source);
    if (detect(self, error) != SR_OK)
        return SR_FAIL(error, "%s: %s", name, error->message);
    SR_TRY(sr_header_pass(&self->header, self->rows, false, error));
    SR_TRY(sr_for_each_row(self->reader, self->rows, take_item, self, error));
    describe(self, name);
    return SR_OK;
}

sr_status sr_read_item_rows(sr_reader *reader, sr_rows *rows, sr_error *error) {
    item_reader *self = sr_allocate(1, sizeof *self);
    if (!self)
        return SR_NO_MEMORY(error);
    self->reader = reader;
    self->rows = rows;
    sr_status status = read_items(self, error);
    sr_strings_free(&self->header.names);
    free(self);
    return status;
}
