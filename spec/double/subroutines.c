/* A desktop host's use of shader subroutines, in the EGL context that is current. */
#include <EGL/egl.h>
#include <GL/glcorearb.h>

#include "bindings/support.h"

#define CALL(type, name) ((type)eglGetProcAddress(#name))

static const char *const source = "#version 400\n"
                                  "subroutine float Shade();\n"
                                  "subroutine(Shade) float dark() { return 0.0; }\n"
                                  "subroutine(Shade) float light() { return 1.0; }\n"
                                  "subroutine uniform Shade shade;\n"
                                  "void main() { gl_Position = vec4(shade()); }\n";

/* subroutines.choose(index, through_pipeline): puts a program in use, with subroutine 0 or 1. */
static int choose(lua_State *L) {
  GLuint index = (GLuint)luaL_checkinteger(L, 1), pipeline = 0;
  GLuint program = CALL(PFNGLCREATESHADERPROGRAMVPROC, glCreateShaderProgramv)(GL_VERTEX_SHADER, 1, &source);
  if (lua_toboolean(L, 2)) {
    CALL(PFNGLGENPROGRAMPIPELINESPROC, glGenProgramPipelines)(1, &pipeline);
    CALL(PFNGLBINDPROGRAMPIPELINEPROC, glBindProgramPipeline)(pipeline);
    CALL(PFNGLUSEPROGRAMSTAGESPROC, glUseProgramStages)(pipeline, GL_VERTEX_SHADER_BIT, program);
  } else {
    CALL(PFNGLUSEPROGRAMPROC, glUseProgram)(program);
  }
  CALL(PFNGLUNIFORMSUBROUTINESUIVPROC, glUniformSubroutinesuiv)(GL_VERTEX_SHADER, 1, &index);
  return 0;
}

static int chosen(lua_State *L) {
  GLuint index = GL_INVALID_INDEX;
  CALL(PFNGLGETUNIFORMSUBROUTINEUIVPROC, glGetUniformSubroutineuiv)(GL_VERTEX_SHADER, 0, &index);
  lua_pushinteger(L, index);
  return 1;
}

GLNN_EXPORT int luaopen_spec_double_subroutines(lua_State *L) {
  static const luaL_Reg functions[] = {{"choose", choose}, {"chosen", chosen}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
