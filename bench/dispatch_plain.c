/* The baseline for dispatch.lua: what one dispatch:run() must do, as plain C. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include "bindings/support.h"

static EGLDisplay display;
static EGLContext context;
static GLuint program, buffers[2];

/* plain.open(source): a context on Mesa's or ANGLE's headless display, which is left current. */
static int plain_open(lua_State *L) {
  const char *source = luaL_checkstring(L, 1);
  display = ((PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT"))(
      EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
  eglInitialize(display, NULL, NULL);
  context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                             (const EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE});
  if (!eglMakeCurrent(display, NULL, NULL, context)) return luaL_error(L, "no surfaceless context");
  program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
  glGenBuffers(2, buffers);
  for (int i = 0; i < 2; i++) {
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffers[i]);
    glBufferData(GL_SHADER_STORAGE_BUFFER, 256, (const char[256]){0}, GL_DYNAMIC_COPY);
  }
  return 0;
}

static void dispatch(void) {
  glUseProgram(program);
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffers[0], 0, 256);
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 1, buffers[1], 0, 256);
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  glDispatchCompute(1, 1, 1);
}

/* plain.run(count, guest): as a guest it also takes up and lets go of the context each time. */
static int plain_run(lua_State *L) {
  int guest = lua_toboolean(L, 2);
  for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--) {
    if (guest) eglMakeCurrent(display, NULL, NULL, context);
    dispatch();
    if (guest) eglMakeCurrent(display, NULL, NULL, NULL);
  }
  eglMakeCurrent(display, NULL, NULL, context);
  glFinish();
  return glGetError() == GL_NO_ERROR ? 0 : luaL_error(L, "the driver reports an error");
}

static int plain_current(lua_State *L) {
  eglMakeCurrent(display, NULL, NULL, lua_toboolean(L, 1) ? context : NULL);
  return 0;
}

GLNN_EXPORT int luaopen_bench_dispatch_plain(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", plain_open}, {"run", plain_run}, {"current", plain_current}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
