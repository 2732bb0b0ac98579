/* The host's context on EGL or GLX. */
#include "../host.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <string.h>

static struct {
  Display *x11;
  GLXContext glx;
  GLXPbuffer drawable;
  EGLDisplay display;
  EGLContext egl;
  EGLSurface surface;
  bool desktop;
  EGLint minor_version;
} host;

bool host_context_use(bool current) {
  if (!current && host.glx != NULL) return !glXMakeContextCurrent(host.x11, None, None, NULL);
  if (!current) return host.egl != NULL && !eglMakeCurrent(host.display, NULL, NULL, NULL);
  if (host.glx != NULL) return glXMakeContextCurrent(host.x11, host.drawable, host.drawable, host.glx);
  return host.egl != NULL && eglMakeCurrent(host.display, host.surface, host.surface, host.egl);
}

static void open_egl(void) {
  host.display = ((PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT"))(
      EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
  const EGLint wanted[] = {EGL_RENDERABLE_TYPE, host.desktop ? EGL_OPENGL_BIT : EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                           EGL_PBUFFER_BIT, EGL_NONE};
  const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, host.desktop ? 4 : 3, EGL_CONTEXT_MINOR_VERSION,
                            host.minor_version, EGL_NONE};
  EGLConfig config = NULL;
  EGLint count = 0;
  if (!eglInitialize(host.display, NULL, NULL) || !eglChooseConfig(host.display, wanted, &config, 1, &count) ||
      count == 0 || !eglBindAPI(host.desktop ? EGL_OPENGL_API : EGL_OPENGL_ES_API))
    return;
  host.egl = eglCreateContext(host.display, config, EGL_NO_CONTEXT, version);
  if (host.egl == NULL) return;
  host.surface = eglCreatePbufferSurface(host.display, config,
                                         (const EGLint[]){EGL_WIDTH, HOST_SIDE, EGL_HEIGHT, HOST_SIDE, EGL_NONE});
}

static void open_glx(void) {
  if (host.x11 == NULL) host.x11 = XOpenDisplay(NULL);
  if (host.x11 == NULL) return;
  int count = 0;
  GLXFBConfig *configs = glXChooseFBConfig(host.x11, DefaultScreen(host.x11),
                                           (const int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, &count);
  if (count == 0) return;
  const int es[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, GLX_CONTEXT_PROFILE_MASK_ARB, GLX_CONTEXT_ES_PROFILE_BIT_EXT,
                    None};
  host.glx = ((PFNGLXCREATECONTEXTATTRIBSARBPROC)glXGetProcAddress((const GLubyte *)"glXCreateContextAttribsARB"))(
      host.x11, configs[0], NULL, True, host.desktop ? (const int[]){None} : es);
  host.drawable = glXCreatePbuffer(host.x11, configs[0],
                                   (const int[]){GLX_PBUFFER_WIDTH, HOST_SIDE, GLX_PBUFFER_HEIGHT, HOST_SIDE, None});
  XFree((void *)configs);
}

bool host_context_open(const char *system, host_api api) {
  host.desktop = api != HOST_ES;
  host.minor_version = api == HOST_GL ? 3 : 1;
  if (system == NULL || strcmp(system, "egl") == 0) {
    open_egl();
  } else if (strcmp(system, "glx") == 0) {
    open_glx();
  }
  return host_context_use(true);
}

void host_context_close(void) {
  host_context_use(false);
  if (host.glx != NULL) glXDestroyPbuffer(host.x11, host.drawable), glXDestroyContext(host.x11, host.glx);
  if (host.egl != NULL) eglDestroySurface(host.display, host.surface), eglDestroyContext(host.display, host.egl);
  eglBindAPI(EGL_OPENGL_ES_API);
  host.glx = NULL;
  host.egl = NULL;
}

void host_display_terminate(void) { eglTerminate(host.display); }

void host_describe_current(intptr_t values[HOST_CURRENT_COUNT]) {
  values[0] = (intptr_t)eglGetCurrentContext();
  values[1] = (intptr_t)eglGetCurrentDisplay();
  values[2] = (intptr_t)eglGetCurrentSurface(EGL_DRAW);
  values[3] = (intptr_t)eglGetCurrentSurface(EGL_READ);
  values[4] = (intptr_t)eglQueryAPI();
  values[5] = (intptr_t)glXGetCurrentContext();
  values[6] = (intptr_t)glXGetCurrentDrawable();
}

glnn_function host_look_up(const char *name) { return eglGetProcAddress(name); }
