#include "gl/compile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gl/dialect.h"

/* Drivers write a place as "0:12" or "0(12)". Warnings may come first, so look on the first line about an error. */
static long blamed_line(const char *log) {
  const char *at = strstr(log, "rror");
  if (at == NULL) at = log;
  while (at > log && at[-1] != '\n') at--;
  for (; (at = strchr(at, '0')) != NULL; at++) {
    if ((at[1] == ':' || at[1] == '(') && isdigit((unsigned char)at[2])) return strtol(at + 2, NULL, 10);
  }
  return 0;
}

static void report(const char *source, char *log, glnn_error *error) {
  for (size_t end = strlen(log); end > 0 && isspace((unsigned char)log[end - 1]); end--) log[end - 1] = '\0';
  glnn_fail(error, "the shader does not compile");
  long number = blamed_line(log);
  for (long line = 1; line < number && source != NULL; line++) {
    source = strchr(source, '\n');
    if (source != NULL) source++;
  }
  if (number > 0 && source != NULL) {
    source += strspn(source, " \t");
    size_t length = strcspn(source, "\n");
    glnn_fail_more(error, " at line %ld: %.*s", number, length < 300 ? (int)length : 300, source);
  }
  glnn_fail_more(error, "\n%s", log);
}

/* `text` is what the driver gets, and `source` what an error quotes. */
static GLuint build(const char *text, const char *source, glnn_error *error) {
  char log[1536] = "";
  GLint compiled = GL_FALSE, linked = GL_FALSE;
  GLuint shader = glCreateShader(GL_COMPUTE_SHADER), program = glCreateProgram();
  glShaderSource(shader, 1, &text, NULL);
  glCompileShader(shader);
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled) {
    glAttachShader(program, shader);
    glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
  } else {
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
  }
  glDeleteShader(shader);
  if (linked) return program;
  glDeleteProgram(program);
  report(source, log, error);
  return 0;
}

GLuint glnn_compile(const glnn_features *features, const char *source, glnn_error *error) {
  if (!features->translates) return build(source, source, error);
  glnn_bytes text = {0};
  GLuint program = glnn_dialect_translate(source, &text, error) ? build((const char *)text.data, source, error) : 0;
  glnn_bytes_free(&text);
  return program;
}
