#include "gl/packing.h"

#include <stdlib.h>
#include <string.h>

static const char heading[] = "\n// " GLNN_PACKED ":";

/* Moves `*at` to the next word of its line, and gives that word's length. */
static size_t find_word(const char **at) {
  *at += strspn(*at, " ");
  return strcspn(*at, " \n");
}

static bool add_part(glnn_program *program, glnn_uniform part, const char *name, size_t length, glnn_error *error) {
  glnn_uniform *uniforms = realloc(program->uniforms, (program->uniform_count + 1) * sizeof part);
  if (uniforms == NULL) return glnn_fail(error, "out of memory");
  program->uniforms = uniforms;
  part.name = calloc(length + 1, 1);
  if (part.name == NULL) return glnn_fail(error, "out of memory");
  memcpy(part.name, name, length);
  uniforms[program->uniform_count++] = part;
  return true;
}

static bool add_parts(glnn_program *program, const char *at, glnn_error *error) {
  size_t first = program->pack.first;
  for (size_t length = find_word(&at); length > 0; length = find_word(&at)) {
    const glnn_uniform_type *type = glnn_uniform_type_named(at, length);
    at += length;
    length = find_word(&at);
    if (type == NULL || length == 0)
      return glnn_fail(error, "the list of " GLNN_PACKED " must have a type before each name");
    glnn_uniform part = {.type = type, .count = 1, .first = first, .words = type->columns * type->rows, .packed = true};
    first += part.words;
    if (first > program->pack.first + program->pack.words)
      return glnn_fail(error, "the list of " GLNN_PACKED " is longer than the array");
    if (!add_part(program, part, at, length, error)) return false;
    at += length;
  }
  return true;
}

bool glnn_packing_reflect(glnn_program *program, glnn_error *error) {
  const char *list = strstr(program->source, heading);
  for (size_t i = 0; list != NULL && i < program->uniform_count; i++) {
    if (strcmp(program->uniforms[i].name, GLNN_PACKED) != 0) continue;
    free(program->uniforms[i].name);
    program->pack = program->uniforms[i];
    program->pack.name = NULL;
    program->uniforms[i] = program->uniforms[--program->uniform_count];
    return add_parts(program, list + strlen(heading), error);
  }
  return true;
}
