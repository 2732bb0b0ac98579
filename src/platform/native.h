/* The window systems, which make GL contexts and make them current: EGL and GLX, or WGL. None is linked. */
#ifndef GLNN_PLATFORM_NATIVE_H
#define GLNN_PLATFORM_NATIVE_H

#include "error.h"
#include "platform/system.h"

typedef struct glnn_window_system glnn_window_system;

/* A context with its display and surfaces. All zero means none. */
typedef struct {
  const glnn_window_system *system;
  void *display, *context, *draw, *read;
} glnn_native;

/* Whether a second context shares the first one's objects, and whether a robust one is tried before a plain one. */
typedef struct {
  bool shares, robust;
} glnn_sibling;

struct glnn_window_system {
  /* Whether a shared context lives on a connection of the host's, which nothing shows to be still open. */
  bool borrows_display;
  /* The calling thread's context, if it is one of this system's. */
  glnn_native (*current)(void);
  /* With no context in `native`, lets go of the current one. */
  bool (*make_current)(const glnn_native *native);
  /* Makes a context on the device and API of `host`, which is current. */
  bool (*sibling)(const glnn_native *host, glnn_sibling wanted, glnn_native *native, glnn_error *error);
  /* `native` must not be current. */
  void (*destroy)(const glnn_native *native);
  /* With a context current. An address proves nothing: drivers hand them out for functions that they lack. */
  glnn_function (*look_up)(const char *name);
};

/* The system that makes glnn's own contexts, and another that only a host may be using, or NULL. */
extern const glnn_window_system *const glnn_own_system, *const glnn_other_system;

enum { GLNN_MAX_DEVICES = 32 };

/* The displays that may give a context are numbered from 0. The first `devices` are each a device of its own; the
 * rest are worth trying only while none has been usable. */
typedef struct {
  size_t devices, total;
} glnn_displays;

glnn_displays glnn_displays_count(void);

/* NULL if it does not open. */
void *glnn_display_open(size_t number);

/* What to tell the user when none opens. */
const char *glnn_display_absence(void);

/* OpenGL ES 3.1, OpenGL 4.3, or whichever of them works, starting with the platform's usual one. */
typedef enum { GLNN_ANY_API, GLNN_ES, GLNN_DESKTOP } glnn_api;

/* Makes a headless context, with bounds checks and reset notices if `robust` and possible. */
bool glnn_native_create(void *display, glnn_api api, bool robust, glnn_native *native, glnn_error *error);

/* Says that the driver has no such context, and returns false. */
bool glnn_native_refused(glnn_api api, glnn_error *error);

/* Whether the space-separated `list`, which may be NULL, holds `word`. */
bool glnn_has_word(const char *list, const char *word);

#endif
