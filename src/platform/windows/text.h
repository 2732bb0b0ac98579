/* Between glnn's UTF-8 and the UTF-16 of Windows. */
#ifndef GLNN_PLATFORM_WINDOWS_TEXT_H
#define GLNN_PLATFORM_WINDOWS_TEXT_H

#include <stdbool.h>
#include <windows.h>

/* Text that is not UTF-8 is taken to be in the system's code page, as Lua's own `arg` and os.getenv give it. */
static inline bool glnn_widen(const char *text, wchar_t *wide, int capacity) {
  return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, capacity) > 0 ||
         MultiByteToWideChar(CP_ACP, 0, text, -1, wide, capacity) > 0;
}

static inline bool glnn_narrow(const wchar_t *wide, char *text, int capacity) {
  return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, capacity, NULL, NULL) > 0;
}

#endif
