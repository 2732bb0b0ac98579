#include "gl/dialect.h"

#include <string.h>

#include "gl/tokens.h"

/* What ES adds through these extensions, 4.30 has built in, and its compilers know them by no such name. */
static bool is_built_in(glnn_token extension) {
  static const char *const names[] = {
      "GL_EXT_gpu_shader5",
      "GL_OES_gpu_shader5",
      "GL_OES_shader_image_atomic",
      "GL_EXT_shader_implicit_conversions",
      "GL_EXT_shader_non_constant_global_initializers",
  };
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (glnn_token_is(extension, names[i])) return true;
  }
  return false;
}

/* 4.30 has mix for floats only. Without the extension, all its forms get another name, since some compilers let one
 * overload hide every built-in one. */
static const char mix_extension[] = "#ifdef GL_EXT_shader_integer_mix\n"
                                    "#extension GL_EXT_shader_integer_mix : enable\n"
                                    "#endif\n";
static const char mix_functions[] =
    "#ifndef GL_EXT_shader_integer_mix\n"
    "#define GLNN_BLEND(T, A) T glnn_mix(T x, T y, A a) { return mix(x, y, a); }\n"
    "#define GLNN_SELECT(S, V2, V3, V4) S glnn_mix(S x, S y, bool a) { return a ? y : x; }"
    " V2 glnn_mix(V2 x, V2 y, bvec2 a) { return V2(a.x ? y.x : x.x, a.y ? y.y : x.y); }"
    " V3 glnn_mix(V3 x, V3 y, bvec3 a) { return V3(glnn_mix(x.xy, y.xy, a.xy), a.z ? y.z : x.z); }"
    " V4 glnn_mix(V4 x, V4 y, bvec4 a) { return V4(glnn_mix(x.xy, y.xy, a.xy), glnn_mix(x.zw, y.zw, a.zw)); }\n"
    "GLNN_BLEND(float, float) GLNN_BLEND(vec2, vec2) GLNN_BLEND(vec3, vec3) GLNN_BLEND(vec4, vec4)\n"
    "GLNN_BLEND(vec2, float) GLNN_BLEND(vec3, float) GLNN_BLEND(vec4, float)\n"
    "GLNN_SELECT(float, vec2, vec3, vec4) GLNN_SELECT(int, ivec2, ivec3, ivec4)\n"
    "GLNN_SELECT(uint, uvec2, uvec3, uvec4) GLNN_SELECT(bool, bvec2, bvec3, bvec4)\n"
    "#define mix glnn_mix\n"
    "#endif\n";

/* The first place for a declaration: outside any condition, and after the directives that must precede all code. */
static const char *start_of_code(const char *source) {
  const char *start = source;
  int conditions = 0;
  for (glnn_token at = glnn_token_first(source); at.length > 0; at = glnn_token_after(at)) {
    if (conditions == 0) start = at.text;
    if (at.text[0] != '#') break;
    conditions += glnn_directive_nesting(at);
  }
  return start;
}

static int line_of(const char *source, const char *place) {
  int line = 1;
  for (; source < place; source++) line += *source == '\n';
  return line;
}

/* Appends the source from `*copied` to the token, and skips the token. */
static bool drop(glnn_token token, const char **copied, glnn_bytes *result, glnn_error *error) {
  const char *from = *copied;
  *copied = token.text + token.length;
  return glnn_bytes_append(result, from, (size_t)(token.text - from), error);
}

bool glnn_dialect_translate(const char *source, glnn_bytes *result, glnn_error *error) {
  glnn_token version = glnn_token_first(source);
  bool es =
      glnn_token_is(glnn_directive_word(version, 1), "version") && glnn_token_is(glnn_directive_word(version, 3), "es");
  const char *copied = source;
  if (es && !(drop(version, &copied, result, error) && glnn_bytes_print(result, error, "#version 430"))) return false;

  const char *code = start_of_code(source);
  for (glnn_token at = glnn_token_after(version); es && at.length > 0; at = glnn_token_after(at)) {
    if (at.text == code && strstr(source, "mix") != NULL) {
      bool added =
          drop((glnn_token){code, 0}, &copied, result, error) &&
          glnn_bytes_print(result, error, "\n%s%s#line %d\n", mix_extension, mix_functions, line_of(source, code));
      if (!added) return false;
    }
    bool needless = glnn_token_is(glnn_directive_word(at, 1), "extension") && is_built_in(glnn_directive_word(at, 2));
    if (needless && !drop(at, &copied, result, error)) return false;
  }
  return glnn_bytes_append(result, copied, strlen(copied) + 1, error);
}
