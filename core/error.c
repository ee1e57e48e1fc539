#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void sr_error_set(sr_error *error, const char *format, ...) {
    sr_error next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
}
