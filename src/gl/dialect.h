/* GLSL ES 3.10 as GLSL 4.30, for desktop drivers that lack ARB_ES3_1_compatibility. */
#ifndef GLNN_GL_DIALECT_H
#define GLNN_GL_DIALECT_H

#include "store/bytes.h"

/* Appends the translation and a zero byte. Each line keeps its number, and a shader that is not ES stays as it is. */
bool glnn_dialect_translate(const char *source, glnn_bytes *result, glnn_error *error);

#endif
