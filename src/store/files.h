/* Reading files, and replacing them in one step. */
#ifndef GLNN_STORE_FILES_H
#define GLNN_STORE_FILES_H

#include "platform/files.h"
#include "store/bytes.h"

/* As glnn_path_resolve. Of ARCHIVE!/inner/path, only the archive must exist, and the rest is kept as it is. */
bool glnn_file_resolve(const char *path, char resolved[GLNN_PATH_SIZE]);

/* Appends `size` bytes of a regular file from `offset`, or all the rest if `size` is negative. */
bool glnn_file_read(glnn_bytes *result, const char *path, int64_t offset, int64_t size, glnn_error *error);

/* Readers see the old file or the whole new one, whatever happens to this process. If `durable`, that holds through a
 * power cut too. A link is followed, and permissions are kept. */
bool glnn_file_replace(const char *path, const void *data, size_t size, bool durable, glnn_error *error);

/* The same, a piece at a time. A step that fails has cancelled it, and cancelling again is harmless. */
typedef struct {
  bool is_open;
  int descriptor;
  char path[GLNN_PATH_SIZE], target[GLNN_PATH_SIZE], temporary[GLNN_PATH_SIZE];
} glnn_replacement;

bool glnn_replacement_start(glnn_replacement *self, const char *path, glnn_error *error);
bool glnn_replacement_write(glnn_replacement *self, const void *data, size_t size, glnn_error *error);
bool glnn_replacement_finish(glnn_replacement *self, bool durable, glnn_error *error);
void glnn_replacement_cancel(glnn_replacement *self);

#endif
