/* Runs examples/android on Mesa, with a texture in place of each AHardwareBuffer. The linker sends eglGetProcAddress
 * here. The model's classes are blue, green and red. */
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../examples/android/camera.h"

struct AHardwareBuffer {
  GLuint texture;
};

typedef void (*function)(void);
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
function __real_eglGetProcAddress(const char *name);

static EGLClientBuffer client_buffer(const struct AHardwareBuffer *buffer) {
  return (EGLClientBuffer)(uintptr_t)buffer->texture; // NOLINT(performance-no-int-to-ptr): as EGL wants it
}

static EGLImageKHR create_image(EGLDisplay display, EGLContext context, EGLenum target, EGLClientBuffer buffer,
                                const EGLint *attributes) {
  if (context != EGL_NO_CONTEXT || target != EGL_NATIVE_BUFFER_ANDROID) return EGL_NO_IMAGE_KHR;
  PFNEGLCREATEIMAGEKHRPROC create = (PFNEGLCREATEIMAGEKHRPROC)__real_eglGetProcAddress("eglCreateImageKHR");
  return create(display, eglGetCurrentContext(), EGL_GL_TEXTURE_2D_KHR, buffer, attributes);
}

function __wrap_eglGetProcAddress(const char *name) {
  if (strcmp(name, "eglGetNativeClientBufferANDROID") == 0) return (function)client_buffer;
  if (strcmp(name, "eglCreateImageKHR") == 0) return (function)create_image;
  return __real_eglGetProcAddress(name);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void require(lua_State *L, bool succeeded) {
  if (succeeded) return;
  fprintf(stderr, "%s\n", lua_tostring(L, -1));
  exit(1);
}

static void make_context(void) {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
  const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  eglInitialize(display, NULL, NULL);
  eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version));
}

enum { WIDTH = 21, HEIGHT = 13 };

static struct AHardwareBuffer filled(int channel) {
  unsigned char pixels[WIDTH * HEIGHT][4] = {0};
  for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) pixels[pixel][channel] = 255;
  struct AHardwareBuffer buffer;
  glGenTextures(1, &buffer.texture);
  glBindTexture(GL_TEXTURE_2D, buffer.texture);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, WIDTH, HEIGHT);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  return buffer;
}

int main(void) {
  make_context();
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  glnn_preload(L);
  require(L,
          luaL_dostring(L, "return loadfile('examples/android/camera.lua')('spec/install/colour.onnx', print)") == 0);

  camera viewer;
  require(L, camera_open(&viewer, L, WIDTH, HEIGHT));
  for (int channel = 0; channel < 3; channel++) {
    struct AHardwareBuffer buffer = filled(channel);
    require(L, camera_frame(&viewer, &buffer));
    glDeleteTextures(1, &buffer.texture);
  }
  camera_close(&viewer);
  lua_close(L);
  return 0;
}
