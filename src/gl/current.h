/* The calling thread's current context, of any window system, and switching between such. */
#ifndef GLNN_GL_CURRENT_H
#define GLNN_GL_CURRENT_H

#include "gl/api.h"
#include "platform/native.h"

glnn_native glnn_native_current(void);

/* Makes `to` current in place of `from`. On failure `from` stays current. */
bool glnn_native_switch(const glnn_native *from, const glnn_native *to);

#endif
