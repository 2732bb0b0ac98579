#include "gl/uniform.h"

#include <stdint.h>
#include <string.h>

#define VECTORS(scalar_name, prefix, TYPE, scalar)                                                                     \
  {scalar_name, TYPE, scalar, 1, 1}, {prefix "vec2", TYPE##_VEC2, scalar, 1, 2},                                       \
      {prefix "vec3", TYPE##_VEC3, scalar, 1, 3}, {                                                                    \
    prefix "vec4", TYPE##_VEC4, scalar, 1, 4                                                                           \
  }

static const glnn_uniform_type types[] = {
    VECTORS("float", "", GL_FLOAT, GLNN_GLSL_FLOAT),       VECTORS("int", "i", GL_INT, GLNN_GLSL_INT),
    VECTORS("uint", "u", GL_UNSIGNED_INT, GLNN_GLSL_UINT), VECTORS("bool", "b", GL_BOOL, GLNN_GLSL_BOOL),
    {"mat2", GL_FLOAT_MAT2, GLNN_GLSL_FLOAT, 2, 2},        {"mat2x3", GL_FLOAT_MAT2x3, GLNN_GLSL_FLOAT, 2, 3},
    {"mat2x4", GL_FLOAT_MAT2x4, GLNN_GLSL_FLOAT, 2, 4},    {"mat3x2", GL_FLOAT_MAT3x2, GLNN_GLSL_FLOAT, 3, 2},
    {"mat3", GL_FLOAT_MAT3, GLNN_GLSL_FLOAT, 3, 3},        {"mat3x4", GL_FLOAT_MAT3x4, GLNN_GLSL_FLOAT, 3, 4},
    {"mat4x2", GL_FLOAT_MAT4x2, GLNN_GLSL_FLOAT, 4, 2},    {"mat4x3", GL_FLOAT_MAT4x3, GLNN_GLSL_FLOAT, 4, 3},
    {"mat4", GL_FLOAT_MAT4, GLNN_GLSL_FLOAT, 4, 4},        {"mat2x2", GL_FLOAT_MAT2, GLNN_GLSL_FLOAT, 2, 2},
    {"mat3x3", GL_FLOAT_MAT3, GLNN_GLSL_FLOAT, 3, 3},      {"mat4x4", GL_FLOAT_MAT4, GLNN_GLSL_FLOAT, 4, 4},
};

const glnn_uniform_type *glnn_uniform_type_of(GLenum type) {
  for (size_t i = 0; i < GLNN_COUNT(types); i++) {
    if (types[i].type == type) return &types[i];
  }
  return NULL;
}

const glnn_uniform_type *glnn_uniform_type_named(const char *name, size_t length) {
  for (size_t i = 0; i < GLNN_COUNT(types); i++) {
    if (strlen(types[i].name) == length && memcmp(types[i].name, name, length) == 0) return &types[i];
  }
  return NULL;
}

bool glnn_word_from_number(glnn_scalar scalar, double number, glnn_word *word) {
  if (scalar == GLNN_GLSL_FLOAT) {
    word->real = (GLfloat)number;
    return true;
  }
  bool fits =
      scalar == GLNN_GLSL_UINT ? number >= 0 && number <= UINT32_MAX : number >= INT32_MIN && number <= INT32_MAX;
  if (!fits || number != (double)(int64_t)number) return false;
  word->natural = (GLuint)(int64_t)number;
  return true;
}

void glnn_uniform_upload(const glnn_uniform *uniform, const glnn_word *values) {
  const PFNGLUNIFORM1FVPROC reals[] = {glUniform1fv, glUniform2fv, glUniform3fv, glUniform4fv};
  const PFNGLUNIFORM1IVPROC wholes[] = {glUniform1iv, glUniform2iv, glUniform3iv, glUniform4iv};
  const PFNGLUNIFORM1UIVPROC naturals[] = {glUniform1uiv, glUniform2uiv, glUniform3uiv, glUniform4uiv};
  const PFNGLUNIFORMMATRIX2FVPROC matrices[3][3] = {
      {glUniformMatrix2fv, glUniformMatrix2x3fv, glUniformMatrix2x4fv},
      {glUniformMatrix3x2fv, glUniformMatrix3fv, glUniformMatrix3x4fv},
      {glUniformMatrix4x2fv, glUniformMatrix4x3fv, glUniformMatrix4fv},
  };
  const glnn_uniform_type *type = uniform->type;
  GLsizei count = (GLsizei)uniform->count; /* of array elements, not of scalars */
  if (type->columns > 1) {
    matrices[type->columns - 2][type->rows - 2](uniform->location, count, GL_FALSE, &values->real);
  } else if (type->scalar == GLNN_GLSL_FLOAT) {
    reals[type->rows - 1](uniform->location, count, &values->real);
  } else if (type->scalar == GLNN_GLSL_UINT) {
    naturals[type->rows - 1](uniform->location, count, &values->natural);
  } else {
    wholes[type->rows - 1](uniform->location, count, &values->whole);
  }
}
