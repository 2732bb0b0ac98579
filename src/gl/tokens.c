#include "gl/tokens.h"

#include <string.h>

static bool is_word(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *line_end(const char *at) {
  while (*at != '\0' && (*at != '\n' || at[-1] == '\\')) at++;
  return at;
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\n\v\f");
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
    const char *end = at[1] == '/' ? line_end(at) : strstr(at + 2, "*/");
    if (end == NULL) return at + strlen(at);
    at = at[1] == '/' ? end : end + 2;
  }
}

glnn_token glnn_token_after(glnn_token previous) {
  const char *start = skip_blanks(previous.text + previous.length), *end = start;
  while (is_word(*end)) end++;
  if (end == start && *start != '\0') end = *start == '#' ? line_end(start) : start + 1;
  return (glnn_token){start, (size_t)(end - start)};
}

bool glnn_token_equals(glnn_token a, glnn_token b) {
  return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool glnn_token_is(glnn_token token, const char *text) {
  return glnn_token_equals(token, (glnn_token){text, strlen(text)});
}

glnn_token glnn_directive_word(glnn_token at, int count) {
  glnn_token word = {at.text, at.text[0] == '#'};
  for (; word.length > 0 && count > 0; count--) word = glnn_token_after(word);
  return word;
}

glnn_token glnn_token_first(const char *source) { return glnn_token_after((glnn_token){source, 0}); }

bool glnn_token_is_word(glnn_token token) { return is_word(token.text[0]); }

int glnn_directive_nesting(glnn_token at) {
  glnn_token word = glnn_directive_word(at, 1);
  bool opens = glnn_token_is(word, "if") || glnn_token_is(word, "ifdef") || glnn_token_is(word, "ifndef");
  return opens - glnn_token_is(word, "endif");
}
