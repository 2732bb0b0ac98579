/* The readers. Each puts the results that lua/glnn/types/formats.lua describes. */
#ifndef GLNN_FORMATS_FORMATS_H
#define GLNN_FORMATS_FORMATS_H

#include "formats/reader.h"

/* The kind of a file, judged by its first bytes. */
const char *glnn_identify(glnn_bytes file);

void glnn_read_onnx(glnn_reader *reader);
void glnn_read_tflite(glnn_reader *reader);
void glnn_read_npy(glnn_reader *reader);
void glnn_read_safetensors(glnn_reader *reader);
void glnn_read_gguf(glnn_reader *reader);
void glnn_read_picture(glnn_reader *reader);

#endif
