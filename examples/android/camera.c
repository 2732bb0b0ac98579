/* A camera's AHardwareBuffer has a YUV layout that only the driver knows. So it becomes an external texture, and one
 * small shader copies that into an RGBA texture, which the script binds to its model. */
#include "camera.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2ext.h>
#include <lauxlib.h>

enum { GROUP_SIDE = 8 };

static const char *const CONVERT = "#version 310 es\n"
                                   "#extension GL_OES_EGL_image_external_essl3 : require\n"
                                   "layout(local_size_x = 8, local_size_y = 8) in;\n"
                                   "layout(binding = 0) uniform mediump samplerExternalOES frame;\n"
                                   "layout(binding = 0, rgba8) writeonly uniform mediump image2D picture;\n"
                                   "void main() {\n"
                                   "  ivec2 at = ivec2(gl_GlobalInvocationID), size = imageSize(picture);\n"
                                   "  if (at.x >= size.x || at.y >= size.y) return;\n"
                                   "  imageStore(picture, at, texture(frame, (vec2(at) + 0.5) / vec2(size)));\n"
                                   "}\n";

#define EXTENSION(type, name) ((type)eglGetProcAddress(name))

static bool fail(lua_State *L, const char *message) {
  lua_pushstring(L, message);
  return false;
}

bool camera_open(camera *self, lua_State *L, int width, int height) {
  *self = (camera){.L = L, .width = width, .height = height, .on_frame = LUA_NOREF};
  GLint is_linked = GL_FALSE;
  self->program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &CONVERT);
  glGetProgramiv(self->program, GL_LINK_STATUS, &is_linked);
  if (!is_linked) return fail(L, "the driver lacks GL_OES_EGL_image_external_essl3");

  glGenTextures(1, &self->frame);
  glGenTextures(1, &self->picture);
  glBindTexture(GL_TEXTURE_2D, self->picture);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, width, height);
  if (!glnn_push_texture(L, GLNN_DEFAULT_CONTEXT, self->picture) || lua_pcall(L, 1, 1, 0) != 0) return false;
  self->on_frame = luaL_ref(L, LUA_REGISTRYINDEX);
  return true;
}

/* Returns once the device has read the image, so that the camera may fill it again. */
static void convert(const camera *self, EGLImageKHR image) {
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_EXTERNAL_OES, self->frame);
  EXTENSION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, "glEGLImageTargetTexture2DOES")(GL_TEXTURE_EXTERNAL_OES, image);
  glBindImageTexture(0, self->picture, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
  glUseProgram(self->program);
  glDispatchCompute((self->width + GROUP_SIDE - 1) / GROUP_SIDE, (self->height + GROUP_SIDE - 1) / GROUP_SIDE, 1);
  glMemoryBarrier(GL_ALL_BARRIER_BITS);
  glFinish();
}

bool camera_frame(camera *self, struct AHardwareBuffer *buffer) {
  EGLDisplay display = eglGetCurrentDisplay();
  EGLClientBuffer client = EXTENSION(PFNEGLGETNATIVECLIENTBUFFERANDROIDPROC, "eglGetNativeClientBufferANDROID")(buffer);
  EGLImageKHR image = EXTENSION(PFNEGLCREATEIMAGEKHRPROC, "eglCreateImageKHR")(display, EGL_NO_CONTEXT,
                                                                               EGL_NATIVE_BUFFER_ANDROID, client, NULL);
  if (image == EGL_NO_IMAGE_KHR) return fail(self->L, "EGL refuses the camera's buffer");
  convert(self, image);
  EXTENSION(PFNEGLDESTROYIMAGEKHRPROC, "eglDestroyImageKHR")(display, image);

  lua_rawgeti(self->L, LUA_REGISTRYINDEX, self->on_frame);
  return lua_pcall(self->L, 0, 0, 0) == 0;
}

void camera_close(camera *self) {
  luaL_unref(self->L, LUA_REGISTRYINDEX, self->on_frame);
  glDeleteTextures(1, &self->frame);
  glDeleteTextures(1, &self->picture);
  glDeleteProgram(self->program);
}
