#include "study/phrase.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(sr_phrase *phrase, const char *format, va_list arguments) {
    size_t length = strlen(phrase->text), room = sizeof phrase->text - length;
    if ((size_t)vsnprintf(phrase->text + length, room, format, arguments) < room)
        return;
    size_t end = sizeof phrase->text - 2;
    while (end > 0 && (phrase->text[end] & 0xc0) == 0x80)
        end--;
    phrase->text[end] = '\0';
}

sr_phrase sr_phrase_of(const char *format, ...) {
    sr_phrase phrase = {""};
    va_list arguments;
    va_start(arguments, format);
    append(&phrase, format, arguments);
    va_end(arguments);
    return phrase;
}

void sr_phrase_add(sr_phrase *phrase, const char *separator, const char *format, ...) {
    if (phrase->text[0])
        *phrase = sr_phrase_of("%s%s", phrase->text, separator);
    va_list arguments;
    va_start(arguments, format);
    append(phrase, format, arguments);
    va_end(arguments);
}

void sr_phrase_add_setting(sr_phrase *phrase, const char *key, const json_t *value) {
    sr_phrase name = sr_phrase_of("%s", key);
    for (char *mark = name.text; (mark = strchr(mark, '_')) != NULL;)
        *mark = '-';
    if (json_is_number(value))
        sr_phrase_add(phrase, " ", "%s=%.15g", name.text, json_number_value(value));
    else if (json_is_string(value))
        sr_phrase_add(phrase, " ", "%s=%s", name.text, json_string_value(value));
    else
        sr_phrase_add(phrase, " ", "%s=%s", name.text,
                      json_is_null(value)   ? "none"
                      : json_is_true(value) ? "on"
                                            : "off");
}

bool sr_phrase_is_utf8(const char *text) {
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

sr_phrase sr_phrase_count(int64_t count) {
    if (count < 1000)
        return sr_phrase_of("%d", (int)count);
    return sr_phrase_of("%s,%03d", sr_phrase_count(count / 1000).text, (int)(count % 1000));
}

sr_phrase sr_phrase_counted(int64_t count, const char *noun) {
    return sr_phrase_of("%s %s%s", sr_phrase_count(count).text, noun, count == 1 ? "" : "s");
}
