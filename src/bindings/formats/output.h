/* Runs a pass over a file, with the Lua stack as its output. */
#ifndef GLNN_BINDINGS_FORMATS_OUTPUT_H
#define GLNN_BINDINGS_FORMATS_OUTPUT_H

#include "bindings/support.h"
#include "formats/reader.h"

typedef struct {
  const char *subject;
  void (*run)(glnn_reader *reader, const void *settings);
  const void *settings;
  uint64_t whole_size; /* of the file, if the string is only its start; else 0 */
} glnn_pass;

glnn_bytes glnn_check_input(lua_State *L, int index);

/* Runs `pass` over the string at `index`, pushes what it put, and returns how many values that is. Whether it ends well
 * or raises, all that the pass took is released first. */
int glnn_run_pass(lua_State *L, int index, glnn_pass pass);

#endif
