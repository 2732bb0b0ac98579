/* GLSL source as tokens, without preprocessing. */
#ifndef GLNN_GL_TOKENS_H
#define GLNN_GL_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

/* A word or number, a whole directive, or one other character. The last token has no length. */
typedef struct {
  const char *text;
  size_t length;
} glnn_token;

glnn_token glnn_token_first(const char *source);
glnn_token glnn_token_after(glnn_token previous);
bool glnn_token_equals(glnn_token a, glnn_token b);
bool glnn_token_is(glnn_token token, const char *text);
bool glnn_token_is_word(glnn_token token);

/* The word `count` places after a directive's #, or an empty token if `at` is no directive. */
glnn_token glnn_directive_word(glnn_token at, int count);

/* 1 for a directive that opens a condition, -1 for one that ends it, and otherwise 0. */
int glnn_directive_nesting(glnn_token at);

#endif
