/* On Windows the double poses as no other platform. */
#include "../driver.h"

int double_hardware_buffer(lua_State *L) { return luaL_error(L, "hardware buffers are played only on EGL"); }
