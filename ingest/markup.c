#include "ingest/markup.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

static const struct {
    const char *name;
    long code;
} entities[] = {
    {"&amp;", '&'},      {"&quot;", '"'},     {"&apos;", '\''},    {"&lt;", '<'},
    {"&gt;", '>'},       {"&nbsp;", ' '},     {"&ndash;", 0x2013}, {"&mdash;", 0x2014},
    {"&lsquo;", 0x2018}, {"&rsquo;", 0x2019}, {"&ldquo;", 0x201C}, {"&rdquo;", 0x201D},
    {"&reg;", 0xAE},     {"&copy;", 0xA9},    {"&trade;", 0x2122}, {"&deg;", 0xB0},
    {"&eacute;", 0xE9},  {"&egrave;", 0xE8},  {"&agrave;", 0xE0},  {"&aacute;", 0xE1},
    {"&iacute;", 0xED},  {"&oacute;", 0xF3},  {"&ntilde;", 0xF1},  {"&ccedil;", 0xE7},
    {"&auml;", 0xE4},    {"&ouml;", 0xF6},    {"&uuml;", 0xFC},
};

/* Returns the character that the entity at `*text` stands for, and moves past it; or 0. */
static long take_entity(char **text) {
    for (int64_t i = 0; i < SR_COUNT(entities); i++) {
        size_t length = strlen(entities[i].name);
        if (!strncmp(*text, entities[i].name, length)) {
            *text += length;
            return entities[i].code;
        }
    }
    if ((*text)[1] != '#')
        return 0;
    char *end;
    bool hexadecimal = (*text)[2] == 'x';
    long code = strtol(*text + 2 + hexadecimal, &end, hexadecimal ? 16 : 10);
    if (*end != ';' || code < ' ' || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
        return 0;
    *text = end + 1;
    return code;
}

/* A character's UTF-8 is never longer than its entity. */
static char *put_character(char *out, long code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> (6 * more));
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    return out;
}

void sr_markup_strip(char *text) {
    char *out = text;
    while (*text) {
        long code = *text == '&' ? take_entity(&text) : 0;
        if (code) {
            out = put_character(out, code);
        } else if (*text == '<' && (text[1] == '/' || islower((unsigned char)text[1]))) {
            text += strcspn(text, ">");
            text += *text == '>';
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}
