/* JSON inside another format's header, through jansson. */
#ifndef GLNN_FORMATS_JSON_H
#define GLNN_FORMATS_JSON_H

#include <jansson.h>

#include "formats/reader.h"

/* Parses `text` with jansson's `flags`. The result lasts until the pass ends. */
json_t *glnn_json_parse(glnn_reader *reader, glnn_bytes text, size_t flags);

/* The contents of a JSON string. */
glnn_bytes glnn_json_bytes(const json_t *string);

#endif
