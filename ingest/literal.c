#include "ingest/literal.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

typedef struct translator {
    const char *next, *end;
    char *out;
} translator;

static bool take(translator *self, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(self->end - self->next) < length || memcmp(self->next, word, length) != 0)
        return false;
    self->next += length;
    return true;
}

/* JSON has only \uXXXX, and spells a character beyond it as a pair of surrogates. */
static void translate_wide_escape(translator *self) {
    char digits[9] = "";
    for (int i = 0; i < 8 && self->next < self->end && isxdigit((unsigned char)*self->next); i++)
        digits[i] = *self->next++;
    unsigned code = (unsigned)strtoul(digits, NULL, 16), above = code - 0x10000;
    if (strlen(digits) < 8 || code > 0x10FFFF)
        self->out = stpcpy(self->out, "\\U");
    else if (code < 0x10000)
        self->out += sprintf(self->out, "\\u%04x", code);
    else
        self->out +=
            sprintf(self->out, "\\u%04x\\u%04x", 0xD800 + (above >> 10), 0xDC00 + (above & 0x3FF));
}

static void translate_string(translator *self, char quote) {
    *self->out++ = '"';
    while (self->next < self->end && *self->next != quote) {
        if (take(self, "\"") || take(self, "\\\""))
            self->out = stpcpy(self->out, "\\\"");
        else if (take(self, "\\\\"))
            self->out = stpcpy(self->out, "\\\\");
        else if (take(self, "\\'"))
            *self->out++ = '\'';
        else if (take(self, "\\x"))
            self->out = stpcpy(self->out, "\\u00");
        else if (take(self, "\\U"))
            translate_wide_escape(self);
        else
            *self->out++ = *self->next++;
    }
    if (self->next < self->end) {
        self->next++;
        *self->out++ = '"';
    }
}

char *sr_literal_to_json(const char *text, int64_t length) {
    /* Nothing more than doubles. */
    char *json = sr_allocate(2 * length + 1, 1);
    translator self = {text, text + length, json};
    while (json && self.next < self.end) {
        if (take(&self, "'") || take(&self, "u'"))
            translate_string(&self, '\'');
        else if (take(&self, "\"") || take(&self, "u\""))
            translate_string(&self, '"');
        else if (take(&self, "True"))
            self.out = stpcpy(self.out, "true");
        else if (take(&self, "False"))
            self.out = stpcpy(self.out, "false");
        else if (take(&self, "None"))
            self.out = stpcpy(self.out, "null");
        else
            *self.out++ = *self.next++;
    }
    return json;
}
