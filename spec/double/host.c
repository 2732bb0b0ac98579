/* An application around glnn: it owns a context, objects in it, and state that must survive. It calls GL through a
 * copy of glnn's table of functions, and a few more. */
#include "host.h"

#include <stdio.h>
#include <string.h>

#include "bindings/support.h"
#include "gl/api.h"

enum { UNITS = 4, SIDE = HOST_SIDE, UNPACK_SWAP_BYTES = 0x0CF0 };

#define MORE_FUNCTIONS(X)                                                                                              \
  X(PFNGLBEGINTRANSFORMFEEDBACKPROC, glBeginTransformFeedback)                                                         \
  X(PFNGLENDTRANSFORMFEEDBACKPROC, glEndTransformFeedback)                                                             \
  X(PFNGLREADPIXELSPROC, glReadPixels)                                                                                 \
  X(PFNGLTEXIMAGE2DPROC, glTexImage2D)                                                                                 \
  X(PFNGLTRANSFORMFEEDBACKVARYINGSPROC, glTransformFeedbackVaryings)

#define DEFINE(type, name) static type host_##name;
MORE_FUNCTIONS(DEFINE)

static bool desktop;

static bool open_context(const char *system, host_api api) {
  desktop = api != HOST_ES;
  if (!host_context_open(system, api) || !glnn_gl_load(host_look_up)) {
    host_context_close();
    return false;
  }
#define LOAD(type, name) host_##name = (type)host_look_up(#name);
  MORE_FUNCTIONS(LOAD)
  return true;
}

/* host.open("egl" | "glx" | "wgl", "es" | "gl" | "old gl"): whether such a context is now current. An old one asks EGL
 * for only OpenGL 4.1. What is left out may be any that works. */
static int host_open(lua_State *L) {
  const char *system = luaL_optstring(L, 1, NULL);
  host_api api = (host_api)luaL_checkoption(L, 2, "es", (const char *const[]){"es", "gl", "old gl", NULL});
  lua_pushboolean(L, open_context(system, api) || (lua_isnoneornil(L, 2) && open_context(system, HOST_GL)));
  return 1;
}

/* host.current(true | false) takes up or lets go of the context. */
static int host_current(lua_State *L) {
  host_context_use(lua_toboolean(L, 1));
  return 0;
}

static int host_close(lua_State *L) {
  (void)L;
  GLint capturing = GL_FALSE;
  if (host_context_use(true)) glGetIntegerv(GL_TRANSFORM_FEEDBACK_ACTIVE, &capturing);
  if (capturing) host_glEndTransformFeedback(), glUseProgram(0); /* or Mesa leaks the program */
  host_context_close();
  return 0;
}

static int host_terminate(lua_State *L) {
  host_close(L);
  host_display_terminate();
  return 0;
}

static GLuint make_texture(GLenum format, bool immutable, const void *bytes) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  if (immutable) {
    glTexStorage2D(GL_TEXTURE_2D, 1, format, SIDE, SIDE);
    GLenum layout = format == GL_RGBA8UI ? GL_RGBA_INTEGER : GL_RGBA;
    if (bytes != NULL) glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, layout, GL_UNSIGNED_BYTE, bytes);
  } else {
    host_glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
  }
  return name;
}

/* host.texture(bytes, "immutable" | "mutable" | "unsized" | "srgb" | "integer"): a 4x4 texture with GL's default
 * filters, which want mipmaps. */
static int host_texture(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  luaL_argcheck(L, size == (size_t)SIDE * SIDE * 4, 1, "64 bytes expected");
  int kind = luaL_checkoption(L, 2, "immutable",
                              (const char *const[]){"immutable", "mutable", "unsized", "srgb", "integer", NULL});
  static const GLenum formats[] = {GL_RGBA8, GL_RGBA8, GL_RGBA, GL_SRGB8_ALPHA8, GL_RGBA8UI};
  lua_pushinteger(L, make_texture(formats[kind], kind != 1 && kind != 2, bytes));
  return 1;
}

static GLuint make_buffer(GLenum target, size_t size, const void *bytes) {
  GLuint name = 0;
  glGenBuffers(1, &name);
  glBindBuffer(target, name);
  glBufferData(target, (GLsizeiptr)size, bytes, GL_STATIC_DRAW);
  return name;
}

static int host_buffer(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  lua_pushinteger(L, make_buffer(GL_ARRAY_BUFFER, size, bytes));
  return 1;
}

/* host.pixels(name): a texture's bytes, through a framebuffer. */
static int host_pixels(lua_State *L) {
  char bytes[SIDE * SIDE * 4] = "";
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, (GLuint)luaL_checkinteger(L, 1), 0);
  host_glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
  glDeleteFramebuffers(1, &framebuffer);
  lua_pushlstring(L, bytes, sizeof bytes);
  return 1;
}

static int host_exists(lua_State *L) {
  GLuint name = (GLuint)luaL_checkinteger(L, 2);
  lua_pushboolean(L, strcmp(luaL_checkstring(L, 1), "texture") == 0 ? glIsTexture(name) : glIsBuffer(name));
  return 1;
}

/* host.delete("texture" | "buffer", name), or host.delete("program") for the one in use. */
static int host_delete(lua_State *L) {
  int kind = luaL_checkoption(L, 1, NULL, (const char *const[]){"texture", "buffer", "program", NULL});
  GLint name = (GLint)luaL_optinteger(L, 2, 0);
  if (kind == 0) glDeleteTextures(1, (GLuint *)&name);
  if (kind == 1) glDeleteBuffers(1, (GLuint *)&name);
  if (kind == 2) glGetIntegerv(GL_CURRENT_PROGRAM, &name), glDeleteProgram((GLuint)name);
  return 0;
}

static void attach(GLuint program, GLenum type, const char *source) {
  GLuint shader = glCreateShader(type);
  glShaderSource(shader, 1, &source, NULL);
  glCompileShader(shader);
  glAttachShader(program, shader);
}

static void start_transform_feedback(void) {
  GLuint program = glCreateProgram();
  attach(program, GL_VERTEX_SHADER, "#version 300 es\nvoid main() { gl_Position = vec4(0.0); }");
  attach(program, GL_FRAGMENT_SHADER, "#version 300 es\nvoid main() {}");
  host_glTransformFeedbackVaryings(program, 1, (const char *const[]){"gl_Position"}, GL_INTERLEAVED_ATTRIBS);
  glLinkProgram(program);
  glUseProgram(program);
  glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, make_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, 64, NULL));
  host_glBeginTransformFeedback(GL_POINTS);
}

static void scramble_unit(GLuint unit) {
  GLuint sampler = 0, volume = 0;
  glActiveTexture(GL_TEXTURE0 + unit);
  glGenSamplers(1, &sampler);
  glBindSampler(unit, sampler);
  glGenTextures(1, &volume);
  glBindTexture(GL_TEXTURE_3D, volume);
  glBindImageTexture(unit, make_texture(GL_RGBA8, true, NULL), 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, make_buffer(GL_ARRAY_BUFFER, 1024, NULL), 256, 48);
  glBindBufferBase(GL_UNIFORM_BUFFER, unit, make_buffer(GL_ARRAY_BUFFER, 1024, NULL));
}

static const GLenum pixel_store[] = {GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                                     GL_UNPACK_SKIP_ROWS,  GL_UNPACK_SKIP_IMAGES,  GL_UNPACK_ALIGNMENT,
                                     GL_PACK_ROW_LENGTH,   GL_PACK_SKIP_ROWS,      GL_PACK_ALIGNMENT};

/* Sets all the state that could get in a guest's way. */
static int host_scramble(lua_State *L) {
  static const GLenum targets[] = {GL_SHADER_STORAGE_BUFFER, GL_UNIFORM_BUFFER,    GL_COPY_READ_BUFFER,
                                   GL_COPY_WRITE_BUFFER,     GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER};
  for (GLuint unit = 0; unit < UNITS; unit++) scramble_unit(unit);
  glActiveTexture(GL_TEXTURE7);
  for (size_t i = 0; i < GLNN_COUNT(targets); i++) make_buffer(targets[i], 16, NULL);
  for (size_t i = 0; i < GLNN_COUNT(pixel_store); i++) glPixelStorei(pixel_store[i], 8);
  if (desktop) glPixelStorei(UNPACK_SWAP_BYTES, GL_TRUE);
  glEnable(GL_RASTERIZER_DISCARD);
  start_transform_feedback();
  lua_pushinteger(L, glGetError());
  return 1;
}

static int host_leave_error(lua_State *L) {
  (void)L;
  glEnable(0);
  return 0;
}

static void note(lua_State *L, GLenum name, GLuint index, intptr_t value) {
  char key[32];
  snprintf(key, sizeof key, "0x%04X[%u]", name, index);
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

static void note_all(lua_State *L, const GLenum *names, size_t count, GLuint index, bool indexed) {
  for (size_t i = 0; i < count; i++) {
    GLint value = -1;
    indexed ? glGetIntegeri_v(names[i], index, &value) : glGetIntegerv(names[i], &value);
    note(L, names[i], index, value);
  }
}

static void note_gl(lua_State *L) {
  static const GLenum singles[] = {GL_CURRENT_PROGRAM,
                                   GL_ACTIVE_TEXTURE,
                                   GL_SHADER_STORAGE_BUFFER_BINDING,
                                   GL_UNIFORM_BUFFER_BINDING,
                                   GL_COPY_READ_BUFFER_BINDING,
                                   GL_COPY_WRITE_BUFFER_BINDING,
                                   GL_PIXEL_PACK_BUFFER_BINDING,
                                   GL_PIXEL_UNPACK_BUFFER_BINDING,
                                   GL_ARRAY_BUFFER_BINDING,
                                   GL_READ_FRAMEBUFFER_BINDING,
                                   GL_DRAW_FRAMEBUFFER_BINDING,
                                   GL_TRANSFORM_FEEDBACK_ACTIVE,
                                   GL_TRANSFORM_FEEDBACK_PAUSED,
                                   GL_RASTERIZER_DISCARD};
  static const GLenum of_unit[] = {GL_TEXTURE_BINDING_2D, GL_TEXTURE_BINDING_3D, GL_SAMPLER_BINDING};
  static const GLenum indexed[] = {GL_SHADER_STORAGE_BUFFER_BINDING,
                                   GL_SHADER_STORAGE_BUFFER_START,
                                   GL_SHADER_STORAGE_BUFFER_SIZE,
                                   GL_UNIFORM_BUFFER_BINDING,
                                   GL_UNIFORM_BUFFER_START,
                                   GL_UNIFORM_BUFFER_SIZE,
                                   GL_IMAGE_BINDING_NAME,
                                   GL_IMAGE_BINDING_LEVEL,
                                   GL_IMAGE_BINDING_LAYERED,
                                   GL_IMAGE_BINDING_LAYER,
                                   GL_IMAGE_BINDING_ACCESS,
                                   GL_IMAGE_BINDING_FORMAT};
  note_all(L, singles, GLNN_COUNT(singles), UNITS, false);
  note_all(L, pixel_store, GLNN_COUNT(pixel_store), UNITS, false);
  if (desktop) note_all(L, (const GLenum[]){UNPACK_SWAP_BYTES}, 1, UNITS, false);
  GLint active = GL_TEXTURE0;
  glGetIntegerv(GL_ACTIVE_TEXTURE, &active);
  for (GLuint unit = 0; unit < UNITS; unit++) {
    glActiveTexture(GL_TEXTURE0 + unit);
    note_all(L, of_unit, GLNN_COUNT(of_unit), unit, false);
    note_all(L, indexed, GLNN_COUNT(indexed), unit, true);
  }
  glActiveTexture((GLenum)active);
  note(L, GL_NO_ERROR, 0, glGetError());
}

/* host.snapshot(): what is current on this thread, and its state, by GL enum and index. */
static int host_snapshot(lua_State *L) {
  intptr_t current[HOST_CURRENT_COUNT] = {0};
  host_describe_current(current);
  lua_newtable(L);
  for (GLuint i = 0; i < GLNN_COUNT(current); i++) note(L, GL_DONT_CARE, i, current[i]);
  if (glnn_gl_is_loaded() && glGetString(GL_VERSION) != NULL) note_gl(L);
  return 1;
}

GLNN_EXPORT int luaopen_spec_double_host(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", host_open},
      {"current", host_current},
      {"close", host_close},
      {"terminate", host_terminate},
      {"texture", host_texture},
      {"buffer", host_buffer},
      {"pixels", host_pixels},
      {"exists", host_exists},
      {"delete", host_delete},
      {"scramble", host_scramble},
      {"leave_error", host_leave_error},
      {"snapshot", host_snapshot},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
