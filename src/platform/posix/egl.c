/* EGL: glnn's own contexts on Linux and Android, and hosts that use it. */
#define EGL_NO_X11
#define EGL_EGL_PROTOTYPES 0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <pthread.h>

#include "platform/native.h"
#include "platform/sharing.h"

#ifdef __ANDROID__
#define LIBRARY "libEGL.so"
#else
#define LIBRARY "libEGL.so.1"
#endif

#define FUNCTIONS(X)                                                                                                   \
  X(PFNEGLBINDAPIPROC, eglBindAPI)                                                                                     \
  X(PFNEGLCHOOSECONFIGPROC, eglChooseConfig)                                                                           \
  X(PFNEGLCREATECONTEXTPROC, eglCreateContext)                                                                         \
  X(PFNEGLCREATEPBUFFERSURFACEPROC, eglCreatePbufferSurface)                                                           \
  X(PFNEGLDESTROYCONTEXTPROC, eglDestroyContext)                                                                       \
  X(PFNEGLDESTROYSURFACEPROC, eglDestroySurface)                                                                       \
  X(PFNEGLGETCURRENTCONTEXTPROC, eglGetCurrentContext)                                                                 \
  X(PFNEGLGETCURRENTDISPLAYPROC, eglGetCurrentDisplay)                                                                 \
  X(PFNEGLGETCURRENTSURFACEPROC, eglGetCurrentSurface)                                                                 \
  X(PFNEGLGETDISPLAYPROC, eglGetDisplay)                                                                               \
  X(PFNEGLGETPROCADDRESSPROC, eglGetProcAddress)                                                                       \
  X(PFNEGLINITIALIZEPROC, eglInitialize)                                                                               \
  X(PFNEGLMAKECURRENTPROC, eglMakeCurrent)                                                                             \
  X(PFNEGLQUERYAPIPROC, eglQueryAPI)                                                                                   \
  X(PFNEGLQUERYCONTEXTPROC, eglQueryContext)                                                                           \
  X(PFNEGLQUERYSTRINGPROC, eglQueryString)

#define DEFINE(type, name) static type name;
FUNCTIONS(DEFINE)

static bool loaded;

static void load(void) {
  void *library = glnn_library_open(LIBRARY);
  loaded = true;
#define LOAD(type, name) loaded = ((name) = (type)glnn_library_function(library, #name)) != NULL && loaded;
  FUNCTIONS(LOAD)
}

static bool is_loaded(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return loaded;
}

static bool has_extension(EGLDisplay display, const char *name) {
  return glnn_has_word(eglQueryString(display, EGL_EXTENSIONS), name);
}

static EGLDisplay platform_display(const char *extension, EGLenum platform, void *native) {
  if (!has_extension(EGL_NO_DISPLAY, extension)) return EGL_NO_DISPLAY;
  PFNEGLGETPLATFORMDISPLAYEXTPROC get = (PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT");
  return get != NULL ? get(platform, native, NULL) : EGL_NO_DISPLAY;
}

static size_t enumerate(EGLDeviceEXT devices[GLNN_MAX_DEVICES]) {
  if (!has_extension(EGL_NO_DISPLAY, "EGL_EXT_device_enumeration") &&
      !has_extension(EGL_NO_DISPLAY, "EGL_EXT_device_base"))
    return 0;
  PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  EGLint count = 0;
  return query != NULL && query(GLNN_MAX_DEVICES, devices, &count) ? (size_t)count : 0;
}

/* After the devices come Mesa's surfaceless platform and the default display. */
glnn_displays glnn_displays_count(void) {
  if (!is_loaded()) return (glnn_displays){0, 0};
  EGLDeviceEXT devices[GLNN_MAX_DEVICES];
  size_t count = enumerate(devices);
  return (glnn_displays){count, count + 2};
}

void *glnn_display_open(size_t number) {
  EGLDeviceEXT devices[GLNN_MAX_DEVICES];
  size_t count = enumerate(devices);
  EGLDisplay display = EGL_NO_DISPLAY;
  if (number < count) {
    display = platform_display("EGL_EXT_platform_device", EGL_PLATFORM_DEVICE_EXT, devices[number]);
  } else if (number == count) {
    display = platform_display("EGL_MESA_platform_surfaceless", EGL_PLATFORM_SURFACELESS_MESA, NULL);
  } else {
    display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
  }
  return display != EGL_NO_DISPLAY && eglInitialize(display, NULL, NULL) ? display : NULL;
}

const char *glnn_display_absence(void) {
  return is_loaded() ? "no EGL display can be initialised; is a driver, such as Mesa's, installed?"
                     : LIBRARY " cannot be loaded; install EGL and a driver, such as Mesa's";
}

static EGLContext create_context(EGLDisplay display, EGLConfig config, EGLContext shared, EGLenum api,
                                 const EGLint *attributes) {
  EGLenum host_api = eglQueryAPI();
  if (!eglBindAPI(api)) return EGL_NO_CONTEXT;
  EGLContext context = eglCreateContext(display, config, shared, attributes);
  if (host_api != EGL_NONE) eglBindAPI(host_api);
  return context;
}

/* The display stays initialised: it has no reference count, and others in the process may be using it. */
static void destroy(const glnn_native *native) {
  if (native->draw != NULL) eglDestroySurface(native->display, native->draw);
  eglDestroyContext(native->display, native->context);
}

#define ES_3_1 EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1
#define GL_4_3 EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3
static const EGLint es_plain[] = {ES_3_1, EGL_NONE};
static const EGLint es_robust[] = {ES_3_1,
                                   EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT,
                                   EGL_TRUE,
                                   EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                   EGL_LOSE_CONTEXT_ON_RESET,
                                   EGL_NONE};
static const EGLint desktop_plain[] = {GL_4_3, EGL_NONE};
static const EGLint desktop_robust[] = {GL_4_3,
                                        EGL_CONTEXT_OPENGL_ROBUST_ACCESS,
                                        EGL_TRUE,
                                        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                        EGL_LOSE_CONTEXT_ON_RESET,
                                        EGL_NONE};

/* Tries a plain or a robust context, as `attempts` lists them. */
static bool create(EGLDisplay display, EGLContext shared, bool desktop, const bool attempts[2], glnn_native *native) {
  static const EGLint *const attributes[2][2] = {{es_plain, es_robust}, {desktop_plain, desktop_robust}};
  bool surfaceless = has_extension(display, "EGL_KHR_surfaceless_context");
  const EGLint wanted[] = {EGL_RENDERABLE_TYPE, desktop ? EGL_OPENGL_BIT : EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                           surfaceless ? 0 : EGL_PBUFFER_BIT, EGL_NONE};
  EGLConfig config = NULL;
  EGLint count = 0;
  if (!eglChooseConfig(display, wanted, &config, 1, &count) || count == 0) return false;

  *native = (glnn_native){.system = glnn_own_system, .display = display};
  EGLenum api = desktop ? EGL_OPENGL_API : EGL_OPENGL_ES_API;
  for (int i = 0; i < 2 && native->context == NULL; i++)
    native->context = create_context(display, config, shared, api, attributes[desktop][attempts[i]]);
  if (native->context == NULL) return false;
  if (surfaceless) return true;

  native->draw = eglCreatePbufferSurface(display, config, (const EGLint[]){EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE});
  native->read = native->draw;
  if (native->draw == NULL) destroy(native);
  return native->draw != NULL;
}

bool glnn_native_create(void *display, glnn_api api, bool robust, glnn_native *native, glnn_error *error) {
  const bool attempts[] = {robust && has_extension(display, "EGL_EXT_create_context_robustness"), false};
  return (api != GLNN_DESKTOP && create(display, EGL_NO_CONTEXT, false, attempts, native)) ||
         (api != GLNN_ES && create(display, EGL_NO_CONTEXT, true, attempts, native)) || glnn_native_refused(api, error);
}

static bool sibling(const glnn_native *host, glnn_sibling wanted, glnn_native *native, glnn_error *error) {
  EGLint api = EGL_OPENGL_ES_API;
  eglQueryContext(host->display, host->context, EGL_CONTEXT_CLIENT_TYPE, &api);
  bool desktop = api == EGL_OPENGL_API;
  /* Sharing contexts must agree on reset notices, and EGL does not tell what the host chose. */
  const bool attempts[] = {wanted.robust, !wanted.robust};
  return create(host->display, wanted.shares ? host->context : EGL_NO_CONTEXT, desktop, attempts, native) ||
         glnn_native_refused(desktop ? GLNN_DESKTOP : GLNN_ES, error);
}

static glnn_native current(void) {
  EGLContext context = is_loaded() ? eglGetCurrentContext() : EGL_NO_CONTEXT;
  if (context == EGL_NO_CONTEXT) return (glnn_native){0};
  return (glnn_native){glnn_own_system, eglGetCurrentDisplay(), context, eglGetCurrentSurface(EGL_DRAW),
                       eglGetCurrentSurface(EGL_READ)};
}

static bool make_current(const glnn_native *native) {
  return eglMakeCurrent(native->display, native->draw, native->read, native->context);
}

static glnn_function look_up(const char *name) { return eglGetProcAddress(name); }

static const glnn_window_system egl = {false, current, make_current, sibling, destroy, look_up};
const glnn_window_system *const glnn_own_system = &egl;

static bool can_import_with(const char *extension, glnn_error *error) {
  if (current().context == NULL) return glnn_fail(error, "unsupported import: the context is not one of EGL's");
  return has_extension(eglGetCurrentDisplay(), extension) ||
         glnn_fail(error, "unsupported import: the driver lacks %s", extension);
}

void *glnn_hardware_buffer_for_gl(void *buffer, glnn_error *error) {
  if (!can_import_with("EGL_ANDROID_get_native_client_buffer", error)) return NULL;
  void *client = ((PFNEGLGETNATIVECLIENTBUFFERANDROIDPROC)eglGetProcAddress("eglGetNativeClientBufferANDROID"))(buffer);
  if (client == NULL) glnn_fail(error, "EGL refuses the hardware buffer");
  return client;
}

void *glnn_dma_buf_open(const glnn_dma_buf *plane, glnn_error *error) {
  if (!can_import_with("EGL_EXT_image_dma_buf_import", error) ||
      (plane->has_modifier && !can_import_with("EGL_EXT_image_dma_buf_import_modifiers", error)))
    return NULL;
  const EGLint attributes[][2] = {
      {EGL_WIDTH, plane->width},
      {EGL_HEIGHT, plane->height},
      {EGL_LINUX_DRM_FOURCC_EXT, (EGLint)plane->fourcc},
      {EGL_DMA_BUF_PLANE0_FD_EXT, plane->fd},
      {EGL_DMA_BUF_PLANE0_OFFSET_EXT, plane->offset},
      {EGL_DMA_BUF_PLANE0_PITCH_EXT, plane->stride},
      {plane->has_modifier ? EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT : EGL_NONE, (EGLint)(uint32_t)plane->modifier},
      {EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, (EGLint)(uint32_t)(plane->modifier >> 32)},
      {EGL_NONE, 0},
  };
  PFNEGLCREATEIMAGEKHRPROC create_image = (PFNEGLCREATEIMAGEKHRPROC)eglGetProcAddress("eglCreateImageKHR");
  void *image =
      create_image(eglGetCurrentDisplay(), EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT, NULL, (const EGLint *)attributes);
  if (image == NULL)
    glnn_fail(error, "the driver refuses descriptor %d: it must be a dma-buf with this format, size and stride",
              plane->fd);
  return image;
}

void glnn_dma_buf_close(void *image) {
  ((PFNEGLDESTROYIMAGEKHRPROC)eglGetProcAddress("eglDestroyImageKHR"))(eglGetCurrentDisplay(), image);
}
