/* What the host's double needs of a window system. Each platform's folder implements it. */
#ifndef GLNN_SPEC_HOST_H
#define GLNN_SPEC_HOST_H

#include "platform/system.h"

enum { HOST_SIDE = 4, HOST_CURRENT_COUNT = 8 };

typedef enum { HOST_ES, HOST_GL, HOST_OLD_GL } host_api;

/* Makes a context on "egl", "glx" or "wgl", or with NULL on the platform's usual one. False if there is none such. */
bool host_context_open(const char *system, host_api api);

/* Takes up or lets go of the context, and says whether it is now current. */
bool host_context_use(bool current);

void host_context_close(void);

/* Ends the display and every context on it, as SDL does with its window on EGL. */
void host_display_terminate(void);

/* All that the window systems say is current on this thread. */
void host_describe_current(intptr_t values[HOST_CURRENT_COUNT]);

glnn_function host_look_up(const char *name);

#endif
