/* The double's EGL: platforms that a test machine is not, played by its surfaceless display. */
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "../driver.h"

static char devices[2];

static struct {
  uint32_t size, format, usage;
  char bytes[512];
} hardware_buffer;

int double_hardware_buffer(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  luaL_argcheck(L, size <= sizeof hardware_buffer.bytes, 1, "too long");
  memcpy(hardware_buffer.bytes, bytes, size);
  hardware_buffer.size = (uint32_t)size;
  hardware_buffer.format = (uint32_t)luaL_optinteger(L, 2, 0x21);
  hardware_buffer.usage = (uint32_t)luaL_optinteger(L, 3, 0x33); /* the CPU reads and writes often */
  lua_pushlightuserdata(L, &hardware_buffer);
  return 1;
}

static void log_attributes(const char *name, const EGLint *attributes) {
  double numbers[16];
  size_t count = 0;
  for (; count < GLNN_COUNT(numbers) && attributes[count] != EGL_NONE; count++) numbers[count] = attributes[count];
  double_log(name, numbers, count);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
static glnn_function (*__real_eglGetProcAddress)(const char *name);

static EGLDisplay surfaceless_display(void) {
  return ((PFNEGLGETPLATFORMDISPLAYEXTPROC)__real_eglGetProcAddress("eglGetPlatformDisplayEXT"))(
      EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
}

static EGLBoolean query_devices(EGLint room, EGLDeviceEXT *handles, EGLint *count) {
  for (*count = 0; *count < 2 && *count < room; ++*count) handles[*count] = &devices[*count];
  return EGL_TRUE;
}

static EGLDisplay platform_display(EGLenum platform, void *native, const EGLint *attributes) {
  (void)attributes;
  LOG("eglGetPlatformDisplay", platform);
  if (double_platform == TWO_DEVICES) double_renderer = native == &devices[1] ? "Imaginary GPU 3000" : "softpipe";
  return surfaceless_display();
}

static EGLClientBuffer client_buffer(void *buffer) { return buffer == &hardware_buffer ? hardware_buffer.bytes : NULL; }

/* The real driver cannot take our memory, so it gets a copy. A size of 0 draws the GL_INVALID_VALUE that
 * EXT_external_buffer gives to any offset, and to an access that the usage lacks. */
static void storage_external(GLenum target, GLintptr offset, GLsizeiptr size, const char *client, GLbitfield flags) {
  LOG("glBufferStorageExternalEXT", flags);
  bool oversteps = (flags & GL_MAP_READ_BIT && !(hardware_buffer.usage & 0x0F)) ||
                   (flags & GL_MAP_WRITE_BIT && !(hardware_buffer.usage & 0xF0));
  ((PFNGLBUFFERSTORAGEEXTPROC)__real_eglGetProcAddress("glBufferStorageEXT"))(
      target, offset == 0 && !oversteps ? size : 0, client, flags);
}

/* The driver has no dma-buf, so a texture gets a copy of the file's rows. */
static EGLint plane[16];

static void *create_image(EGLDisplay display, EGLContext context, EGLenum target, void *client, const EGLint *wanted) {
  (void)display, (void)context, (void)client;
  log_attributes("eglCreateImageKHR", wanted);
  memcpy(plane, wanted, sizeof plane);
  return target == EGL_LINUX_DMA_BUF_EXT && fcntl(plane[7], F_GETFD) >= 0 ? plane : NULL;
}

static EGLBoolean destroy_image(EGLDisplay display, void *image) {
  LOG("eglDestroyImageKHR", ADDRESS(display), ADDRESS(image));
  return EGL_TRUE;
}

static void attach_image(GLenum target, const EGLint *image) {
  GLint width = image[1], height = image[3];
  ((PFNGLTEXIMAGE2DPROC)__real_eglGetProcAddress("glTexImage2D"))(target, 0, GL_RGBA, width, height, 0, GL_RGBA,
                                                                  GL_UNSIGNED_BYTE, NULL);
  char row[256];
  for (GLint y = 0; y < height && pread(image[7], row, sizeof row, image[9] + (off_t)y * image[11]) > 0; y++)
    glTexSubImage2D(target, 0, 0, y, width, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
}

/* Like real drivers, it gives these addresses whether or not it has the extension. */
STAND_IN(glnn_function, eglGetProcAddress, (const char *name)) {
  if (strcmp(name, "eglGetNativeClientBufferANDROID") == 0) return (glnn_function)client_buffer;
  if (strcmp(name, "glBufferStorageExternalEXT") == 0) return (glnn_function)storage_external;
  if (strcmp(name, "eglCreateImageKHR") == 0) return (glnn_function)create_image;
  if (strcmp(name, "eglDestroyImageKHR") == 0) return (glnn_function)destroy_image;
  if (strcmp(name, "glEGLImageTargetTexture2DOES") == 0) return (glnn_function)attach_image;
  if (double_platform != REAL && strcmp(name, "eglQueryDevicesEXT") == 0) return (glnn_function)query_devices;
  if (double_platform != REAL && strcmp(name, "eglGetPlatformDisplayEXT") == 0) return (glnn_function)platform_display;
  return __real_eglGetProcAddress(name);
}

STAND_IN(const char *, eglQueryString, (EGLDisplay display, EGLint name)) {
  if (name != EGL_EXTENSIONS || double_platform == REAL) return __real_eglQueryString(display, name);
  if (display != EGL_NO_DISPLAY && double_platform == DMA_BUF)
    return "EGL_KHR_surfaceless_context EGL_EXT_image_dma_buf_import EGL_EXT_image_dma_buf_import_modifiers";
  if (display != EGL_NO_DISPLAY)
    return double_platform == ANDROID ? "EGL_ANDROID_get_native_client_buffer" : __real_eglQueryString(display, name);
  if (double_platform == TWO_DEVICES) return "EGL_EXT_device_enumeration EGL_EXT_platform_device";
  return double_platform == SURFACELESS ? "EGL_MESA_platform_surfaceless" : NULL;
}

STAND_IN(EGLDisplay, eglGetDisplay, (EGLNativeDisplayType native)) {
  LOG("eglGetDisplay", native == EGL_DEFAULT_DISPLAY);
  if (double_platform == REAL) return __real_eglGetDisplay(native);
  return double_platform == NONE ? EGL_NO_DISPLAY : surfaceless_display();
}

STAND_IN(EGLBoolean, eglChooseConfig,
         (EGLDisplay display, const EGLint *wanted, EGLConfig *configs, EGLint room, EGLint *count)) {
  log_attributes("eglChooseConfig", wanted);
  return __real_eglChooseConfig(display, wanted, configs, room, count);
}

STAND_IN(EGLContext, eglCreateContext,
         (EGLDisplay display, EGLConfig config, EGLContext shared, const EGLint *wanted)) {
  log_attributes("eglCreateContext attributes", wanted);
  EGLContext context =
      double_platform == OLD ? EGL_NO_CONTEXT : __real_eglCreateContext(display, config, shared, wanted);
  LOG("eglCreateContext", ADDRESS(context));
  return context;
}

STAND_IN(EGLSurface, eglCreatePbufferSurface, (EGLDisplay display, EGLConfig config, const EGLint *wanted)) {
  log_attributes("eglCreatePbufferSurface attributes", wanted);
  EGLSurface surface = __real_eglCreatePbufferSurface(display, config, wanted);
  LOG("eglCreatePbufferSurface", ADDRESS(surface));
  return surface;
}

STAND_IN(EGLBoolean, eglDestroyContext, (EGLDisplay display, EGLContext context)) {
  LOG("eglDestroyContext", ADDRESS(context));
  return __real_eglDestroyContext(display, context);
}

STAND_IN(EGLBoolean, eglDestroySurface, (EGLDisplay display, EGLSurface surface)) {
  LOG("eglDestroySurface", ADDRESS(surface));
  return __real_eglDestroySurface(display, surface);
}

STAND_IN(EGLBoolean, eglMakeCurrent, (EGLDisplay display, EGLSurface draw, EGLSurface read, EGLContext context)) {
  LOG("eglMakeCurrent", ADDRESS(context));
  if (double_platform == ANDROID && context != EGL_NO_CONTEXT && draw == EGL_NO_SURFACE) return EGL_FALSE;
  return __real_eglMakeCurrent(display, draw, read, context);
}

STAND_IN(const GLubyte *, glGetStringi, (GLenum name, GLuint index)) {
  if (double_platform == ANDROID && index == 0) return (const GLubyte *)"GL_EXT_external_buffer";
  return __real_glGetStringi(name, index);
}

static void describe(const void *buffer, uint32_t description[10]) {
  (void)buffer;
  const uint32_t fields[10] = {hardware_buffer.size, 1, 1, hardware_buffer.format, 1 << 24 | hardware_buffer.usage};
  memcpy(description, fields, sizeof fields);
}

static void acquire(void *buffer) { LOG("AHardwareBuffer_acquire", ADDRESS(buffer)); }

static void release(void *buffer) { LOG("AHardwareBuffer_release", ADDRESS(buffer)); }

WRAP(glnn_function, glnn_library_function, (void *library, const char *name)) {
  if (strcmp(name, "AHardwareBuffer_describe") == 0) return (glnn_function)describe;
  if (strcmp(name, "AHardwareBuffer_acquire") == 0) return (glnn_function)acquire;
  if (strcmp(name, "AHardwareBuffer_release") == 0) return (glnn_function)release;
  return double_interpose(name, __real_glnn_library_function(library, name));
}
/* NOLINTEND(bugprone-reserved-identifier) */
