/* The file system. Paths are UTF-8 on every platform, and a failure sets errno. A descriptor is for read, write,
 * lseek and close, which every C library has. */
#ifndef GLNN_PLATFORM_FILES_H
#define GLNN_PLATFORM_FILES_H

#include <stdbool.h>
#include <stdint.h>

enum { GLNN_PATH_SIZE = 4096, GLNN_NAME_SIZE = 768 };

/* The characters that end a folder's name in a path. */
extern const char glnn_path_separators[];

typedef enum { GLNN_REGULAR_FILE, GLNN_FOLDER, GLNN_SPECIAL_FILE } glnn_file_kind;

typedef struct {
  glnn_file_kind kind;
  int64_t size;
  double modified; /* in seconds since 1970 */
  double changed;  /* likewise, but no program can set it back; 0 where the system does not say */
  uint64_t number; /* tells the file from another that takes its name; likewise */
} glnn_file_status;

/* Follows links. */
bool glnn_path_status(const char *path, glnn_file_status *status);

/* Gives a descriptor to read from, or -1. It never waits, as opening a pipe would. */
int glnn_path_open(const char *path, glnn_file_status *status);

/* Gives a descriptor to write a new file, or -1. It has the permissions of `model`, if that exists. */
int glnn_path_create(const char *path, const char *model);

/* Gives a descriptor to write at the end of a file, which is made if there is none, or -1. */
int glnn_path_append(const char *path);

/* Makes a symbolic link at `path`. Windows makes none. */
bool glnn_path_link(const char *target, const char *path);

bool glnn_path_is_writable(const char *path);

/* The absolute path of something that exists, without links, and with / between its parts. */
bool glnn_path_resolve(const char *path, char resolved[GLNN_PATH_SIZE]);

/* Replaces whatever is at `to`, in one step. */
bool glnn_path_rename(const char *from, const char *to);

/* A file, or a folder that is empty. */
bool glnn_path_remove(const char *path);

/* Marks a file as modified now. */
bool glnn_path_touch(const char *path);

/* Makes a folder that only this user can enter. */
bool glnn_folder_make(const char *path);

/* Makes a folder with the usual permissions. */
bool glnn_folder_make_shared(const char *path);

/* Visits a folder's regular files, without its links, for as long as `visit` returns true. */
typedef bool glnn_file_visitor(void *data, const char *name, const glnn_file_status *status);
void glnn_folder_visit(const char *path, glnn_file_visitor *visit, void *data);

/* Locks the file until its descriptor is closed, as Python's filelock does. It fails with EAGAIN if another has the
 * lock, or if the file is no longer the one at `path`. */
bool glnn_descriptor_lock(int descriptor, const char *path);

/* Waits until the disk has what was written. */
bool glnn_descriptor_sync(int descriptor);

#endif
