/* GLX, for hosts that use it. It is never loaded: this reaches the copy that the host has loaded. */
#include <dlfcn.h>

#include "platform/native.h"

enum { GLX_SCREEN = 0x800C, GLX_FBCONFIG_ID = 0x8013, GLX_RGBA_TYPE = 0x8014 };

/* Drawables are integers of a pointer's size, and are only ever handed back, so they pass as pointers. */
static _Thread_local struct {
  void *(*current_context)(void), *(*current_display)(void), *(*current_draw)(void), *(*current_read)(void);
  int (*make_current)(void *display, void *draw, void *read, void *context);
  int (*query_context)(void *display, void *context, int attribute, int *value);
  void **(*list_configs)(void *display, int screen, int *count);
  int (*query_config)(void *display, void *config, int attribute, int *value);
  void *(*create_context)(void *display, void *config, int type, void *shared, int direct);
  void (*destroy_context)(void *display, void *context);
  int (*free)(void *data);
  glnn_function (*look_up)(const char *name);
} glx;

static bool load(void) {
  void *library = glnn_library_find("libGLX.so.0");
  if (library == NULL) library = glnn_library_find("libGL.so.1"); /* where there is no libglvnd */
  if (library == NULL) return false;
  glx.current_context = dlsym(library, "glXGetCurrentContext");
  glx.current_display = dlsym(library, "glXGetCurrentDisplay");
  glx.current_draw = dlsym(library, "glXGetCurrentDrawable");
  glx.current_read = dlsym(library, "glXGetCurrentReadDrawable");
  glx.make_current = dlsym(library, "glXMakeContextCurrent");
  glx.query_context = dlsym(library, "glXQueryContext");
  glx.list_configs = dlsym(library, "glXGetFBConfigs");
  glx.query_config = dlsym(library, "glXGetFBConfigAttrib");
  glx.create_context = dlsym(library, "glXCreateNewContext");
  glx.destroy_context = dlsym(library, "glXDestroyContext");
  glx.free = dlsym(library, "XFree");
  glx.look_up = dlsym(library, "glXGetProcAddressARB");
  return glx.current_context != NULL;
}

static glnn_native current(void) {
  bool loaded = glx.current_context != NULL || load();
  if (!loaded || glx.current_context() == NULL) return (glnn_native){0};
  return (glnn_native){glnn_other_system, glx.current_display(), glx.current_context(), glx.current_draw(),
                       glx.current_read()};
}

static bool make_current(const glnn_native *native) {
  return glx.make_current(native->display, native->draw, native->read, native->context);
}

static void *find_config(const glnn_native *host) {
  int screen = 0, wanted = 0, count = 0;
  glx.query_context(host->display, host->context, GLX_SCREEN, &screen);
  glx.query_context(host->display, host->context, GLX_FBCONFIG_ID, &wanted);
  void **configs = glx.list_configs(host->display, screen, &count), *found = NULL;
  for (int i = 0, id = 0; i < count; i++) {
    glx.query_config(host->display, configs[i], GLX_FBCONFIG_ID, &id);
    if (id == wanted || found == NULL) found = configs[i]; /* a context made from a visual may name none */
  }
  if (configs != NULL) glx.free((void *)configs);
  return found;
}

static bool sibling(const glnn_native *host, glnn_sibling wanted, glnn_native *native, glnn_error *error) {
  void *config = find_config(host), *shared = wanted.shares ? host->context : NULL;
  *native = (glnn_native){.system = host->system, .display = host->display};
  if (config != NULL) native->context = glx.create_context(host->display, config, GLX_RGBA_TYPE, shared, 1);
  return native->context != NULL || glnn_fail(error, "GLX refuses a context shared with the host's");
}

static void destroy(const glnn_native *native) { glx.destroy_context(native->display, native->context); }

static glnn_function look_up(const char *name) { return glx.look_up(name); }

static const glnn_window_system glx_system = {true, current, make_current, sibling, destroy, look_up};

#ifdef __ANDROID__
enum { EXISTS = false };
#else
enum { EXISTS = true };
#endif
const glnn_window_system *const glnn_other_system = EXISTS ? &glx_system : NULL;
