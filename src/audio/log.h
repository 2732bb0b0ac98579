/* FFmpeg tells of some damage only in its log, and then carries on. While glnn calls it, this thread's first error is
 * kept, and nothing is printed. Other users of FFmpeg in the process get its default log. */
#ifndef GLNN_AUDIO_LOG_H
#define GLNN_AUDIO_LOG_H

/* Also forgets any earlier error. */
void glnn_log_capture(void);
void glnn_log_release(void);

/* The error that was logged, or NULL. */
const char *glnn_logged_error(void);

/* The same, or else the meaning of one of FFmpeg's codes. */
const char *glnn_explain(int code);

#endif
