#include "platform/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(GLNN_PATH_SIZE >= PATH_MAX, "realpath writes up to PATH_MAX bytes");

const char glnn_path_separators[] = "/";

static double seconds(struct timespec time) { return (double)time.tv_sec + (double)time.tv_nsec * 1e-9; }

static glnn_file_status convert(const struct stat *found) {
  glnn_file_kind other = S_ISDIR(found->st_mode) ? GLNN_FOLDER : GLNN_SPECIAL_FILE;
  return (glnn_file_status){
      .kind = S_ISREG(found->st_mode) ? GLNN_REGULAR_FILE : other,
      .size = found->st_size,
      .modified = seconds(found->st_mtim),
      .changed = seconds(found->st_ctim),
      .number = found->st_ino,
  };
}

bool glnn_path_status(const char *path, glnn_file_status *status) {
  struct stat found;
  if (stat(path, &found) != 0) return false;
  *status = convert(&found);
  return true;
}

int glnn_path_open(const char *path, glnn_file_status *status) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return -1;
  struct stat found;
  *status = fstat(file, &found) == 0 ? convert(&found) : (glnn_file_status){.kind = GLNN_SPECIAL_FILE};
  return file;
}

int glnn_path_create(const char *path, const char *model) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  struct stat old;
  if (file >= 0 && stat(model, &old) == 0) fchmod(file, old.st_mode & 0777); /* may fail: FAT has no permissions */
  return file;
}

int glnn_path_append(const char *path) { return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666); }

bool glnn_path_link(const char *target, const char *path) { return symlink(target, path) == 0; }

bool glnn_path_is_writable(const char *path) { return access(path, W_OK) == 0; }

bool glnn_path_resolve(const char *path, char resolved[GLNN_PATH_SIZE]) { return realpath(path, resolved) != NULL; }

bool glnn_path_rename(const char *from, const char *to) { return rename(from, to) == 0; }

bool glnn_path_remove(const char *path) { return remove(path) == 0; }

bool glnn_path_touch(const char *path) { return utimensat(AT_FDCWD, path, NULL, 0) == 0; }

bool glnn_folder_make(const char *path) { return mkdir(path, 0700) == 0; }

bool glnn_folder_make_shared(const char *path) { return mkdir(path, 0777) == 0; }

void glnn_folder_visit(const char *path, glnn_file_visitor *visit, void *data) {
  DIR *folder = opendir(path);
  if (folder == NULL) return;
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    struct stat found;
    if (fstatat(dirfd(folder), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(found.st_mode)) continue;
    glnn_file_status status = convert(&found);
    if (!visit(data, entry->d_name, &status)) break;
  }
  closedir(folder);
}

bool glnn_descriptor_lock(int descriptor, const char *path) {
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) return false;
  struct stat locked, named;
  if (fstat(descriptor, &locked) == 0 && stat(path, &named) == 0 && locked.st_ino == named.st_ino) return true;
  errno = EAGAIN;
  return false;
}

bool glnn_descriptor_sync(int descriptor) { return fsync(descriptor) == 0; }
