/* The limits on files. Each is above what real models and pictures need. */
#ifndef GLNN_FORMATS_BOUNDS_H
#define GLNN_FORMATS_BOUNDS_H

enum {
  GLNN_LIMIT_FILE_BYTES = 0x7fffff00, /* just under 2 GiB: LuaJIT's longest string */
  GLNN_LIMIT_JSON_BYTES = 100000000,  /* as the safetensors format sets for its header */
  GLNN_LIMIT_NODES = 100000,          /* in a model, subgraphs and functions included */
  GLNN_LIMIT_NESTING = 32,            /* of subgraphs */
  GLNN_LIMIT_RANK = 8,
  GLNN_LIMIT_ELEMENTS = 0x7fffffff, /* in one tensor */
  GLNN_LIMIT_PICTURE_SIDE = 65500,
  GLNN_LIMIT_PICTURE_PIXELS = 1 << 27,
  GLNN_LIMIT_JPEG_SCANS = 100,

  /* Reading a model may allocate this much, and so much more for each byte of its file. Every step of a reader
   * allocates, so this bounds time too, however a file shares, nests or compresses its parts. */
  GLNN_LIMIT_MEMORY_BYTES = 128 << 20,
  GLNN_LIMIT_MEMORY_PER_FILE_BYTE = 16,
  GLNN_LIMIT_MEMORY_PER_JSON_BYTE = 32, /* on top of that */
};

#endif
