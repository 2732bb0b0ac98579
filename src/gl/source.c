#include "gl/source.h"

#include <stdlib.h>
#include <string.h>

#include "gl/tokens.h"
#include "gl/uniform.h"

char *glnn_source_clean(const char *text, size_t size) {
  const char *end = text + size;
  if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  while (text < end && strchr(" \t\r\n", *text) != NULL) text++;
  char *source = malloc(size + 1), *to = source;
  if (source == NULL) return NULL;
  for (; text < end; text++) {
    if (*text == '\r' && text + 1 < end && text[1] == '\n') continue;
    *to++ = (char)(*text == '\r' ? '\n' : *text);
  }
  *to = '\0';
  return source;
}

static long literal_length(glnn_token bracket) {
  glnn_token number = glnn_token_after(bracket), closing = glnn_token_after(number);
  return glnn_token_is(bracket, "[") && glnn_token_is(closing, "]") && !glnn_token_is(glnn_token_after(closing), "[")
             ? strtol(number.text, NULL, 0)
             : 0;
}

/* Reads one global statement or function from `*at`, and says what it declares about `name`. */
static glnn_declaration read_statement(glnn_token *at, glnn_token name) {
  glnn_declaration declaration = {0};
  bool interface = false, block = false, doubtful = false;
  int depth = 0;
  while (at->text[0] == '#') *at = glnn_token_after(*at);
  for (glnn_token now = *at; now.length > 0; now = *at) {
    *at = glnn_token_after(now);
    char c = now.text[0];
    if (c == '#' && !block) doubtful = true;
    if (c == '{') block = true;
    if (c == '(' || c == '[' || c == '{') depth++;
    if (c == ')' || c == ']' || c == '}') depth--;
    if (depth == 0 && (c == ';' || (c == '}' && !interface))) break;
    if (block || !glnn_token_is_word(now)) continue;
    if (depth > 0) {
      const glnn_format *format = glnn_format_named(now.text, now.length);
      if (format != NULL) declaration.format = format;
    } else if (interface && glnn_token_equals(now, name) && strchr(";,[{", at->text[0]) != NULL) {
      declaration.found = true;
      declaration.length = literal_length(*at);
    } else {
      interface = interface || glnn_token_is(now, "uniform") || glnn_token_is(now, "buffer");
      declaration.readonly = declaration.readonly || glnn_token_is(now, "readonly");
      declaration.writeonly = declaration.writeonly || glnn_token_is(now, "writeonly");
    }
  }
  return doubtful ? (glnn_declaration){.found = declaration.found} : declaration;
}

glnn_declaration glnn_source_find(const char *source, const char *name) {
  glnn_declaration result = {0};
  glnn_token wanted = {name, strcspn(name, "[.")};
  for (glnn_token at = glnn_token_first(source); at.length > 0;) {
    glnn_declaration declaration = read_statement(&at, wanted);
    if (!declaration.found) continue;
    if (result.found) return (glnn_declaration){.found = true}; /* once in each branch of an #if */
    result = declaration;
  }
  return result;
}

bool glnn_source_is_plain(const char *source) {
  for (glnn_token at = glnn_token_first(source); at.length > 0; at = glnn_token_after(at)) {
    glnn_token word = glnn_directive_word(at, 1);
    if (glnn_token_is(word, "extension") ||
        (glnn_token_is(word, "version") && !glnn_token_is(glnn_directive_word(at, 2), "310")))
      return false;
  }
  return true;
}

/* One term for each variable: its type's bytes times its dimensions. A struct counts as one scalar. */
static bool write_shared_terms(glnn_token at, glnn_bytes *out, glnn_error *error) {
  size_t bytes = 4;
  int depth = 0;
  bool ok = true;
  for (; ok && at.length > 0 && !glnn_token_is(at, ";") && !glnn_token_is(at, "{"); at = glnn_token_after(at)) {
    const glnn_uniform_type *type = glnn_uniform_type_named(at.text, at.length);
    if (glnn_token_is(at, "[") && depth++ == 0) {
      ok = glnn_bytes_print(out, error, "int(");
    } else if (glnn_token_is(at, "]") && --depth == 0) {
      ok = glnn_bytes_print(out, error, ") * ");
    } else if (depth > 0) {
      ok = glnn_bytes_append(out, at.text, at.length, error);
    } else if (type != NULL) {
      bytes = 4 * type->columns * type->rows;
    } else if (glnn_token_is(at, ",")) {
      ok = glnn_bytes_print(out, error, "%zu + ", bytes);
    }
  }
  return ok && glnn_bytes_print(out, error, "%zu + ", bytes);
}

bool glnn_source_write_shared_bytes(const char *source, glnn_bytes *out, glnn_error *error) {
  int conditions = 0, parentheses = 0;
  for (glnn_token at = glnn_token_first(source); at.length > 0; at = glnn_token_after(at)) {
    conditions += glnn_directive_nesting(at);
    parentheses += glnn_token_is(at, "(") - glnn_token_is(at, ")"); /* layout(shared) is another matter */
    bool declares = glnn_token_is(at, "shared") && conditions == 0 && parentheses == 0;
    if (declares && !write_shared_terms(at, out, error)) return false;
  }
  return glnn_bytes_print(out, error, "0");
}
