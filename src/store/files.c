#include "store/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "array/array.h"

/* Windows moves at most an int's worth of bytes in a call. */
static unsigned at_a_time(uint64_t left) { return left < 1U << 30 ? (unsigned)left : 1U << 30; }

static bool cannot(glnn_error *error, const char *action, const char *path, const char *reason) {
  return glnn_fail(error, "cannot %s '%.1500s': %s", action, path, reason);
}

static const char *describe_irregular(const glnn_file_status *status) {
  return status->kind == GLNN_FOLDER ? "it is a directory" : "it is not a regular file";
}

bool glnn_file_resolve(const char *path, char resolved[GLNN_PATH_SIZE]) {
  if (glnn_path_resolve(path, resolved)) return true;
  int reason = errno;
  for (const char *mark = strchr(path, '!'); mark != NULL; mark = strchr(mark + 1, '!')) {
    char archive[GLNN_PATH_SIZE];
    snprintf(archive, sizeof archive, "%.*s", (int)(mark - path), path);
    glnn_file_status status;
    bool ends_name = strchr(glnn_path_separators, mark[1]) != NULL; /* or the path: strchr finds a zero too */
    if (!ends_name || !glnn_path_status(archive, &status) || status.kind != GLNN_REGULAR_FILE) continue;
    if (!glnn_path_resolve(archive, resolved)) return false;
    size_t length = strlen(resolved), room = GLNN_PATH_SIZE - length;
    if ((size_t)snprintf(resolved + length, room, "%s", mark) < room) return true;
    reason = ENAMETOOLONG;
  }
  errno = reason;
  return false;
}

static bool read_range(glnn_bytes *result, int file, int64_t length, const char *path, int64_t offset, int64_t size,
                       glnn_error *error) {
  int64_t end = size < 0 ? length : offset + size;
  if (offset > length || end > length) {
    return glnn_fail(error, "cannot read '%.1500s': it is truncated, with %" PRId64 " of %" PRId64 " bytes", path,
                     length, end > offset ? end : offset);
  }
  if (end - offset > GLNN_MAX_BYTES)
    return glnn_fail(error, "unsupported size: '%.1500s' is too large to read (the limit is 2 GiB)", path);
  if (!glnn_bytes_reserve(result, (uint64_t)(end - offset), error)) return false;
  if (lseek(file, offset, SEEK_SET) < 0) return cannot(error, "read", path, strerror(errno));
  while (offset < end) {
    ssize_t count = read(file, result->data + result->size, at_a_time((uint64_t)(end - offset)));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return cannot(error, "read", path, count < 0 ? strerror(errno) : "it shrank while being read");
    result->size += (size_t)count;
    offset += count;
  }
  return true;
}

bool glnn_file_read(glnn_bytes *result, const char *path, int64_t offset, int64_t size, glnn_error *error) {
  glnn_file_status status;
  int file = glnn_path_open(path, &status);
  if (file < 0) return cannot(error, "read", path, strerror(errno));
  bool done = status.kind == GLNN_REGULAR_FILE ? read_range(result, file, status.size, path, offset, size, error)
                                               : cannot(error, "read", path, describe_irregular(&status));
  close(file);
  return done;
}

/* Unlike mkstemp, this leaves a new file's permissions to the umask. */
static int create_beside(const char *target, char name[GLNN_PATH_SIZE]) {
  int folder_length = (int)strlen(target);
  while (folder_length > 0 && strchr(glnn_path_separators, target[folder_length - 1]) == NULL) folder_length--;
  for (unsigned attempt = 0;; attempt++) {
    int length = snprintf(name, GLNN_PATH_SIZE, "%.*s.glnn-%d-%u.tmp", folder_length, target, (int)getpid(), attempt);
    if (length >= GLNN_PATH_SIZE) {
      errno = ENAMETOOLONG;
      return -1;
    }
    int file = glnn_path_create(name, target);
    if (file >= 0 || errno != EEXIST) return file;
  }
}

/* Returns 0 or the error's number. */
static int write_all(int file, const uint8_t *data, size_t size) {
  for (size_t written = 0; written < size;) {
    ssize_t count = write(file, data + written, at_a_time(size - written));
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) written += (size_t)count;
  }
  return 0;
}

bool glnn_replacement_start(glnn_replacement *self, const char *path, glnn_error *error) {
  self->is_open = false;
  self->descriptor = -1;
  if (strlen(path) >= GLNN_PATH_SIZE) return cannot(error, "write", path, strerror(ENAMETOOLONG));
  snprintf(self->path, GLNN_PATH_SIZE, "%s", path);
  if (!glnn_path_resolve(path, self->target)) snprintf(self->target, GLNN_PATH_SIZE, "%s", path);
  glnn_file_status old;
  bool exists = glnn_path_status(self->target, &old);
  if (exists && old.kind != GLNN_REGULAR_FILE) return cannot(error, "write", path, describe_irregular(&old));
  if (exists && !glnn_path_is_writable(self->target)) return cannot(error, "write", path, strerror(errno));
  self->descriptor = create_beside(self->target, self->temporary);
  self->is_open = self->descriptor >= 0;
  return self->is_open || cannot(error, "write", path, strerror(errno));
}

void glnn_replacement_cancel(glnn_replacement *self) {
  if (!self->is_open) return;
  self->is_open = false;
  close(self->descriptor);
  glnn_path_remove(self->temporary);
}

bool glnn_replacement_write(glnn_replacement *self, const void *data, size_t size, glnn_error *error) {
  int failure = write_all(self->descriptor, data, size);
  if (failure == 0) return true;
  glnn_replacement_cancel(self);
  return cannot(error, "write", self->path, strerror(failure));
}

bool glnn_replacement_finish(glnn_replacement *self, bool durable, glnn_error *error) {
  self->is_open = false;
  int failure = durable && !glnn_descriptor_sync(self->descriptor) ? errno : 0;
  if (close(self->descriptor) != 0 && failure == 0) failure = errno;
  if (failure == 0 && !glnn_path_rename(self->temporary, self->target)) failure = errno;
  if (failure == 0) return true;
  glnn_path_remove(self->temporary);
  return cannot(error, "write", self->path, strerror(failure));
}

bool glnn_file_replace(const char *path, const void *data, size_t size, bool durable, glnn_error *error) {
  glnn_replacement file;
  return glnn_replacement_start(&file, path, error) && glnn_replacement_write(&file, data, size, error) &&
         glnn_replacement_finish(&file, durable, error);
}
