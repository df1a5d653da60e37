#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *error, const char *format, ...)
{
    Error formatted = {0}; /* the arguments may point into the old message */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
}

void error_add_context(Error *error, const char *format, ...)
{
    char context[ERROR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    Error joined;
    error_set(&joined, "%s: %s", context, error->message);
    memcpy(error->message, joined.message, sizeof joined.message);
}
