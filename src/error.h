/* How the layers below Lua report failure. */
#ifndef GLNN_ERROR_H
#define GLNN_ERROR_H

#include <stdbool.h>

/* To mingw, plain `printf` means the formats of Microsoft's library rather than C99's. */
#if defined(__MINGW32__) && !defined(__clang__)
#define GLNN_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define GLNN_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* The text has a fixed size, so that raising it as a Lua error leaks nothing. */
typedef struct {
  char text[2048];
} glnn_error;

/* Fills `error` and returns false. */
bool glnn_fail(glnn_error *error, const char *format, ...) GLNN_PRINTF(2, 3);

/* Adds to the text of `error`, as far as there is room, and returns false. */
bool glnn_fail_more(glnn_error *error, const char *format, ...) GLNN_PRINTF(2, 3);

#endif
