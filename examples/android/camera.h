/* Takes a camera's frames to a model, with no trip through the CPU. Call these on one thread, with an OpenGL ES 3.1
 * context current. On failure each leaves a message on Lua's stack, and returns false. */
#ifndef CAMERA_H
#define CAMERA_H

#include <GLES3/gl31.h>
#include <glnn.h>

typedef struct {
  struct lua_State *L;
  int width, height;
  int on_frame; /* the script's function, in Lua's registry */
  GLuint program, frame, picture;
} camera;

/* Pops a Lua function, such as camera.lua's, and gives it the texture that each frame will be in. */
bool camera_open(camera *self, struct lua_State *L, int width, int height);

/* `buffer` is what AImage_getHardwareBuffer gives, from an AImageReader with the usage GPU_SAMPLED_IMAGE. The image may
 * be deleted once this returns. */
bool camera_frame(camera *self, struct AHardwareBuffer *buffer);

void camera_close(camera *self);

#endif
