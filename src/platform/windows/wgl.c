/* WGL. Even a headless context needs a window, and a window dies with the thread that made it and stalls other
 * programs' broadcasts unless it answers them. So hidden windows live on a thread of their own. A device context is for
 * one thread at a time, so each GL context has its own window. */
#include <string.h>
#include <windows.h>

#include <GL/gl.h>
#include <GL/wglext.h>

#include "platform/native.h"
#include "platform/thread.h"

static struct {
  void *library;
  HGLRC(WINAPI *create_context)(HDC);
  BOOL(WINAPI *delete_context)(HGLRC);
  BOOL(WINAPI *make_current)(HDC, HGLRC);
  HGLRC(WINAPI *current_context)(void);
  HDC(WINAPI *current_surface)(void);
  PROC(WINAPI *look_up)(const char *);
} wgl;

static BOOL CALLBACK load(INIT_ONCE *once, void *parameter, void **result) {
  (void)once, (void)parameter, (void)result;
  wgl.library = glnn_library_open("opengl32.dll");
#define LOAD(field, name) wgl.field = (__typeof__(wgl.field))glnn_library_function(wgl.library, name)
  LOAD(create_context, "wglCreateContext");
  LOAD(delete_context, "wglDeleteContext");
  LOAD(make_current, "wglMakeCurrent");
  LOAD(current_context, "wglGetCurrentContext");
  LOAD(current_surface, "wglGetCurrentDC");
  LOAD(look_up, "wglGetProcAddress");
  return TRUE;
}

static bool is_loaded(void) {
  static INIT_ONCE once;
  InitOnceExecuteOnce(&once, load, NULL, NULL);
  return wgl.look_up != NULL;
}

/* OpenGL 1.1 is in the library itself, and the rest in the driver. Some drivers say "none" with a small number. */
static glnn_function look_up(const char *name) {
  glnn_function function = glnn_library_function(wgl.library, name);
  if (function != NULL) return function;
  PROC found = wgl.look_up(name);
  return (intptr_t)found >= -1 && (intptr_t)found <= 3 ? NULL : (glnn_function)found;
}

static struct {
  glnn_thread thread;
  glnn_mutex mutex;
  glnn_condition changed;
  bool started, ready;
  HDC surface;
  PFNWGLCREATECONTEXTATTRIBSARBPROC create_context; /* NULL if there is no usable driver */
} hidden;

static HDC open_window(int pixel_format);

/* WM_USER asks for another window, with the pixel format that it carries. */
static LRESULT CALLBACK answer(HWND window, UINT message, WPARAM first, LPARAM second) {
  return message == WM_USER ? (LRESULT)open_window((int)first) : DefWindowProcA(window, message, first, second);
}

/* With a pixel format of 0, it chooses one. */
static HDC open_window(int pixel_format) {
  WNDCLASSA class = {.style = CS_OWNDC, .lpfnWndProc = answer, .lpszClassName = "glnn"};
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const char *)&hidden, &class.hInstance);
  RegisterClassA(&class);
  HWND window = CreateWindowExA(WS_EX_TOOLWINDOW, class.lpszClassName, "glnn", WS_POPUP, 0, 0, 1, 1, NULL, NULL,
                                class.hInstance, NULL);
  HDC surface = window != NULL ? GetDC(window) : NULL;
  PIXELFORMATDESCRIPTOR format = {.nSize = sizeof format,
                                  .nVersion = 1,
                                  .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
                                  .iPixelType = PFD_TYPE_RGBA,
                                  .cColorBits = 32};
  if (surface != NULL && pixel_format == 0) pixel_format = ChoosePixelFormat(surface, &format);
  if (surface != NULL && SetPixelFormat(surface, pixel_format, &format)) return surface;
  DestroyWindow(window);
  return NULL;
}

/* The function that makes a modern context can be found only while an old one is current. */
static PFNWGLCREATECONTEXTATTRIBSARBPROC find_creator(HDC surface) {
  HGLRC old = wgl.create_context(surface);
  if (old == NULL) return NULL;
  glnn_function found = wgl.make_current(surface, old) ? look_up("wglCreateContextAttribsARB") : NULL;
  wgl.make_current(NULL, NULL);
  wgl.delete_context(old);
  return (PFNWGLCREATECONTEXTATTRIBSARBPROC)found;
}

static void serve_window(void *data) {
  (void)data;
  /* NVIDIA's driver gives a laptop's faster GPU to a process that has this library before its first context. */
  LoadLibraryExA("nvapi64.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
  glnn_lock(&hidden.mutex);
  hidden.surface = open_window(0);
  if (hidden.surface != NULL) hidden.create_context = find_creator(hidden.surface);
  hidden.ready = true;
  glnn_condition_wake_all(&hidden.changed);
  glnn_unlock(&hidden.mutex);
  for (MSG message; GetMessageA(&message, NULL, 0, 0) > 0;) DispatchMessageA(&message);
}

/* Windows chooses one GPU for a process, and WGL reaches no other. */
glnn_displays glnn_displays_count(void) { return (glnn_displays){0, is_loaded() ? 1 : 0}; }

void *glnn_display_open(size_t number) {
  (void)number;
  glnn_lock(&hidden.mutex);
  if (!hidden.started) {
    hidden.thread.run = serve_window;
    hidden.started = glnn_thread_start(&hidden.thread);
  }
  while (hidden.started && !hidden.ready) glnn_condition_wait(&hidden.changed, &hidden.mutex, 1);
  glnn_unlock(&hidden.mutex);
  return hidden.create_context != NULL ? hidden.surface : NULL;
}

const char *glnn_display_absence(void) {
  return "Windows has no OpenGL driver here; install the one from your GPU's maker (a virtual machine or a remote "
         "desktop may have none)";
}

static HGLRC create(PFNWGLCREATECONTEXTATTRIBSARBPROC create_context, HDC surface, HGLRC shared, bool es, bool robust) {
  const int attributes[] = {
      WGL_CONTEXT_MAJOR_VERSION_ARB,      es ? 3 : 4,
      WGL_CONTEXT_MINOR_VERSION_ARB,      es ? 1 : 3,
      WGL_CONTEXT_PROFILE_MASK_ARB,       es ? WGL_CONTEXT_ES_PROFILE_BIT_EXT : WGL_CONTEXT_CORE_PROFILE_BIT_ARB,
      robust ? WGL_CONTEXT_FLAGS_ARB : 0, /* a zero ends the list */
      WGL_CONTEXT_ROBUST_ACCESS_BIT_ARB,  WGL_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB,
      WGL_LOSE_CONTEXT_ON_RESET_ARB,      0};
  return create_context(surface, shared, attributes);
}

static void destroy(const glnn_native *native) {
  if (native->context != NULL) wgl.delete_context(native->context);
  if (native->display != NULL) PostMessageA(WindowFromDC(native->display), WM_CLOSE, 0, 0);
}

/* A new window's surface, with the pixel format of another, as sharing contexts need. NULL on failure. */
static HDC open_surface_like(HDC other) {
  DWORD_PTR surface = 0;
  if (glnn_display_open(0) == NULL) return NULL;
  SendMessageTimeoutA(WindowFromDC(hidden.surface), WM_USER, (WPARAM)GetPixelFormat(other), 0, SMTO_BLOCK, INFINITE,
                      &surface);
  return (HDC)surface; /* NOLINT(performance-no-int-to-ptr): a message's answer is an integer */
}

/* Every driver that has ES here has the desktop API too, and that is the one that games try out. */
bool glnn_native_create(void *display, glnn_api api, bool robust, glnn_native *native, glnn_error *error) {
  bool es = api == GLNN_ES;
  *native = (glnn_native){.system = glnn_own_system, .display = open_surface_like(display)};
  if (robust) native->context = create(hidden.create_context, native->display, NULL, es, true);
  if (native->context == NULL) native->context = create(hidden.create_context, native->display, NULL, es, false);
  if (native->context == NULL) destroy(native);
  return native->context != NULL || glnn_native_refused(es ? GLNN_ES : GLNN_DESKTOP, error);
}

static bool sibling(const glnn_native *host, glnn_sibling wanted, glnn_native *native, glnn_error *error) {
  const char *version = (const char *)((__typeof__(&glGetString))look_up("glGetString"))(GL_VERSION);
  bool es = strstr(version, "OpenGL ES") == version;
  PFNWGLCREATECONTEXTATTRIBSARBPROC create_context =
      (PFNWGLCREATECONTEXTATTRIBSARBPROC)look_up("wglCreateContextAttribsARB");
  *native = (glnn_native){.system = host->system, .display = open_surface_like(host->display)};
  /* They must also agree on reset notices. */
  const bool attempts[] = {wanted.robust, !wanted.robust};
  for (int i = 0; i < 2 && create_context != NULL && native->context == NULL; i++)
    native->context = create(create_context, native->display, wanted.shares ? host->context : NULL, es, attempts[i]);
  if (native->context == NULL) destroy(native);
  return native->context != NULL || glnn_fail(error, "WGL refuses a context shared with the host's");
}

static glnn_native current(void) {
  HGLRC context = is_loaded() ? wgl.current_context() : NULL;
  if (context == NULL) return (glnn_native){0};
  return (glnn_native){.system = glnn_own_system, .display = wgl.current_surface(), .context = context};
}

static bool make_current(const glnn_native *native) {
  return wgl.make_current(native->context != NULL ? native->display : NULL, native->context);
}

static const glnn_window_system wgl_system = {false, current, make_current, sibling, destroy, look_up};
const glnn_window_system *const glnn_own_system = &wgl_system, *const glnn_other_system = NULL;
