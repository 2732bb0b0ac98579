#include "audio/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "platform/files.h"

bool glnn_source_open(glnn_sound_source *source, const char *path, glnn_error *error) {
  glnn_file_status status;
  int descriptor = glnn_path_open(path, &status);
  if (descriptor < 0) return glnn_fail(error, "cannot read the file: %s", strerror(errno));
  if (status.kind != GLNN_REGULAR_FILE) {
    close(descriptor);
    return glnn_fail(error, "cannot read the file: it is %s",
                     status.kind == GLNN_FOLDER ? "a directory" : "not a regular file");
  }
  *source = (glnn_sound_source){.descriptor = descriptor, .size = status.size};
  return true;
}

void glnn_source_close(glnn_sound_source *source) {
  if (source->memory == NULL) close(source->descriptor);
}

bool glnn_source_read(const glnn_sound_source *source, int64_t offset, void *into, int size) {
  if (offset < 0 || size > source->size - offset) return false;
  if (source->memory != NULL) {
    memcpy(into, source->memory + offset, size);
    return true;
  }
  if (lseek(source->descriptor, source->start + offset, SEEK_SET) < 0) return false;
  for (int done = 0; done < size;) {
    ssize_t count = read(source->descriptor, (char *)into + done, size - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += (int)count;
  }
  return true;
}

bool glnn_source_has(const glnn_sound_source *source, int64_t offset, const char *text) {
  char found[16];
  int length = (int)strlen(text);
  return glnn_source_read(source, offset, found, length) && memcmp(found, text, length) == 0;
}

bool glnn_fail_damaged(glnn_error *error, const char *reason) {
  return glnn_fail(error, "the sound file is truncated or damaged: %s; the ffmpeg program can convert what is left",
                   reason);
}
