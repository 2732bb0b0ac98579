#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <sys/locking.h>
#include <wchar.h>

#include "platform/windows/text.h"

const char glnn_path_separators[] = "/\\:";

typedef wchar_t wide_path[GLNN_PATH_SIZE];

static bool fail_with(int number) {
  errno = number;
  return false;
}

static bool fail(void) {
  switch (GetLastError()) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_DRIVE:
  case ERROR_BAD_NETPATH: return fail_with(ENOENT);
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION:
  case ERROR_LOCK_VIOLATION: return fail_with(EACCES);
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS: return fail_with(EEXIST);
  case ERROR_DISK_FULL: return fail_with(ENOSPC);
  case ERROR_WRITE_PROTECT: return fail_with(EROFS);
  case ERROR_FILENAME_EXCED_RANGE: return fail_with(ENAMETOOLONG);
  case ERROR_INVALID_NAME: return fail_with(EINVAL);
  default: return fail_with(EIO);
  }
}

/* An absolute path, with the prefix that lifts the limit of 260 characters. */
static bool widen(const char *path, wide_path result) {
  enum { ROOM = GLNN_PATH_SIZE - 16 }; /* for the prefix, and a pattern after it */
  wide_path given, full;
  if (path[0] == '\0') return fail_with(ENOENT);
  if (!glnn_widen(path, given, ROOM)) return fail_with(ENAMETOOLONG);
  DWORD length = GetFullPathNameW(given, ROOM, full, NULL);
  if (length == 0) return fail();
  if (length >= ROOM) return fail_with(ENAMETOOLONG);
  bool is_remote = wcsncmp(full, L"\\\\", 2) == 0;
  bool has_prefix = is_remote && (full[2] == L'?' || full[2] == L'.');
  wcscpy(result, has_prefix ? L"" : (is_remote ? L"\\\\?\\UNC" : L"\\\\?\\"));
  wcscat(result, full + (is_remote && !has_prefix));
  return true;
}

/* Opens folders too, and leaves others free to write, rename and remove the file. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition) {
  wide_path wide;
  if (!widen(path, wide)) return NULL;
  HANDLE handle = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, disposition,
                              FILE_FLAG_BACKUP_SEMANTICS, NULL);
  if (handle != INVALID_HANDLE_VALUE) return handle;
  fail();
  return NULL;
}

static int descriptor_of(HANDLE handle, int flags) {
  int descriptor = handle != NULL ? _open_osfhandle((intptr_t)handle, flags | O_BINARY | O_NOINHERIT) : -1;
  if (handle != NULL && descriptor < 0) CloseHandle(handle);
  return descriptor;
}

static int64_t join(DWORD high, DWORD low) { return (int64_t)((uint64_t)high << 32 | low); }

static glnn_file_status convert(DWORD attributes, int64_t size, FILETIME written) {
  const double seconds_from_1601_to_1970 = 11644473600.0;
  return (glnn_file_status){
      .kind = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? GLNN_FOLDER : GLNN_REGULAR_FILE,
      .size = size,
      .modified = (double)join(written.dwHighDateTime, written.dwLowDateTime) * 1e-7 - seconds_from_1601_to_1970,
  };
}

static glnn_file_status status_of(HANDLE handle) {
  BY_HANDLE_FILE_INFORMATION found;
  if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &found))
    return (glnn_file_status){.kind = GLNN_SPECIAL_FILE};
  glnn_file_status status =
      convert(found.dwFileAttributes, join(found.nFileSizeHigh, found.nFileSizeLow), found.ftLastWriteTime);
  status.number = (uint64_t)join(found.nFileIndexHigh, found.nFileIndexLow);
  return status;
}

bool glnn_path_status(const char *path, glnn_file_status *status) {
  HANDLE handle = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
  if (handle == NULL) return false;
  *status = status_of(handle);
  CloseHandle(handle);
  return true;
}

int glnn_path_open(const char *path, glnn_file_status *status) {
  HANDLE handle = open_handle(path, GENERIC_READ, OPEN_EXISTING);
  if (handle != NULL) *status = status_of(handle);
  return descriptor_of(handle, O_RDONLY);
}

/* A new file has its folder's permissions, as the old one nearly always had. */
int glnn_path_create(const char *path, const char *model) {
  (void)model;
  return descriptor_of(open_handle(path, GENERIC_WRITE, CREATE_NEW), O_WRONLY);
}

int glnn_path_append(const char *path) {
  return descriptor_of(open_handle(path, GENERIC_WRITE, OPEN_ALWAYS), O_WRONLY | O_APPEND);
}

/* Most accounts are not allowed to. */
bool glnn_path_link(const char *target, const char *path) {
  (void)target;
  (void)path;
  return fail_with(EPERM);
}

bool glnn_path_is_writable(const char *path) {
  wide_path wide;
  return widen(path, wide) && ((GetFileAttributesW(wide) & FILE_ATTRIBUTE_READONLY) == 0 || fail_with(EACCES));
}

bool glnn_path_resolve(const char *path, char resolved[GLNN_PATH_SIZE]) {
  HANDLE handle = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
  if (handle == NULL) return false;
  wide_path wide;
  DWORD length = GetFinalPathNameByHandleW(handle, wide, GLNN_PATH_SIZE, 0);
  CloseHandle(handle);
  /* Some virtual drives cannot tell, and they have no links either. */
  if ((length == 0 || length >= GLNN_PATH_SIZE) && !widen(path, wide)) return false;
  wchar_t *start = wide + wcslen(L"\\\\?\\");
  if (wcsncmp(start, L"UNC\\", 4) == 0) {
    start += 2;
    start[0] = L'\\';
  }
  if (!glnn_narrow(start, resolved, GLNN_PATH_SIZE)) return fail_with(ENAMETOOLONG);
  for (char *at = resolved; (at = strchr(at, '\\')) != NULL;) *at = '/';
  return true;
}

/* Windows refuses while anyone has the target open, as a reader or a virus scanner may for a moment. */
bool glnn_path_rename(const char *from, const char *to) {
  enum { ATTEMPTS = 25, PAUSE_MILLISECONDS = 20 };
  wide_path wide_from, wide_to;
  if (!widen(from, wide_from) || !widen(to, wide_to)) return false;
  for (int attempt = 1; !MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING); attempt++) {
    fail();
    if (errno != EACCES || attempt == ATTEMPTS) return false;
    Sleep(PAUSE_MILLISECONDS);
  }
  return true;
}

bool glnn_path_remove(const char *path) {
  wide_path wide;
  return widen(path, wide) && (DeleteFileW(wide) || RemoveDirectoryW(wide) || fail());
}

bool glnn_path_touch(const char *path) {
  HANDLE handle = open_handle(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
  if (handle == NULL) return false;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  bool done = SetFileTime(handle, NULL, NULL, &now) || fail();
  CloseHandle(handle);
  return done;
}

bool glnn_folder_make(const char *path) {
  wide_path wide;
  return widen(path, wide) && (CreateDirectoryW(wide, NULL) || fail());
}

bool glnn_folder_make_shared(const char *path) { return glnn_folder_make(path); }

void glnn_folder_visit(const char *path, glnn_file_visitor *visit, void *data) {
  wide_path pattern;
  if (!widen(path, pattern)) return;
  wcscat(pattern, pattern[wcslen(pattern) - 1] == L'\\' ? L"*" : L"\\*");
  WIN32_FIND_DATAW found;
  HANDLE search = FindFirstFileW(pattern, &found);
  if (search == INVALID_HANDLE_VALUE) return;
  bool wanted = true;
  do {
    char name[GLNN_NAME_SIZE];
    glnn_file_status status =
        convert(found.dwFileAttributes, join(found.nFileSizeHigh, found.nFileSizeLow), found.ftLastWriteTime);
    bool is_link =
        (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && found.dwReserved0 == IO_REPARSE_TAG_SYMLINK;
    if (status.kind == GLNN_REGULAR_FILE && !is_link && glnn_narrow(found.cFileName, name, sizeof name))
      wanted = visit(data, name, &status);
  } while (wanted && FindNextFileW(search, &found));
  FindClose(search);
}

bool glnn_descriptor_lock(int descriptor, const char *path) {
  (void)path;
  return _locking(descriptor, _LK_NBLCK, 1) == 0 || fail_with(EAGAIN);
}

bool glnn_descriptor_sync(int descriptor) { return _commit(descriptor) == 0; }
