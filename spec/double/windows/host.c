/* The host's window, and its context on WGL. */
#include "../host.h"

#include <string.h>
#include <windows.h>

#include <GL/gl.h>
#include <GL/wglext.h>

static HWND window;
static HDC surface;
static HGLRC context;

glnn_function host_look_up(const char *name) {
  PROC function = GetProcAddress(GetModuleHandleA("opengl32.dll"), name);
  return (glnn_function)(function != NULL ? function : wglGetProcAddress(name));
}

bool host_context_use(bool current) {
  return current ? context != NULL && wglMakeCurrent(surface, context) : !wglMakeCurrent(NULL, NULL);
}

/* A desktop context is of the old kind, as many games' are. */
bool host_context_open(const char *system, host_api api) {
  if (system != NULL && strcmp(system, "wgl") != 0) return false;
  window = CreateWindowA("static", "host", WS_POPUP, 0, 0, HOST_SIDE, HOST_SIDE, NULL, NULL, NULL, NULL);
  surface = GetDC(window);
  PIXELFORMATDESCRIPTOR format = {
      .nSize = sizeof format, .nVersion = 1, .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL};
  SetPixelFormat(surface, ChoosePixelFormat(surface, &format), &format);
  context = wglCreateContext(surface);
  if (api != HOST_ES || !host_context_use(true)) return host_context_use(true);

  const int es[] = {WGL_CONTEXT_MAJOR_VERSION_ARB, 3, WGL_CONTEXT_PROFILE_MASK_ARB, WGL_CONTEXT_ES_PROFILE_BIT_EXT, 0};
  HGLRC old = context;
  context = ((PFNWGLCREATECONTEXTATTRIBSARBPROC)host_look_up("wglCreateContextAttribsARB"))(surface, NULL, es);
  host_context_use(false);
  wglDeleteContext(old);
  return host_context_use(true);
}

void host_context_close(void) {
  if (window == NULL) return;
  host_context_use(false);
  if (context != NULL) wglDeleteContext(context);
  ReleaseDC(window, surface);
  DestroyWindow(window);
  context = NULL;
  window = NULL;
}

void host_display_terminate(void) {}

void host_describe_current(intptr_t values[HOST_CURRENT_COUNT]) {
  values[0] = (intptr_t)wglGetCurrentContext();
  values[1] = (intptr_t)wglGetCurrentDC();
}
