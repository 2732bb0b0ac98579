#include "audio/log.h"

#include <libavutil/error.h>
#include <libavutil/log.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static _Thread_local bool is_capturing;
static _Thread_local char first_error[200];

static void on_message(void *sender, int level, const char *format, va_list arguments) {
  if (!is_capturing) {
    av_log_default_callback(sender, level, format, arguments);
  } else if (level <= AV_LOG_ERROR && first_error[0] == '\0') {
    vsnprintf(first_error, sizeof first_error, format, arguments);
    first_error[strcspn(first_error, "\n")] = '\0';
  }
}

void glnn_log_capture(void) {
  av_log_set_callback(on_message);
  is_capturing = true;
  first_error[0] = '\0';
}

void glnn_log_release(void) { is_capturing = false; }

const char *glnn_logged_error(void) { return first_error[0] != '\0' ? first_error : NULL; }

const char *glnn_explain(int code) {
  if (first_error[0] == '\0') av_strerror(code, first_error, sizeof first_error);
  return first_error;
}
