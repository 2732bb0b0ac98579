// The start of every kernel.
#version 310 es
#if texel_buffers
#extension GL_EXT_texture_buffer : enable
#endif
precision highp float;
precision highp int;
layout(local_size_x = ${group_size}) in;

const ivec4 LANES = ivec4(0, 1, 2, 3);
const float LARGEST_HALF = 65504.0;
const float HALF_OVERFLOW = 65520.0; // the least that rounds to infinity
#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)

int first_in_group; // its first invocation's number, which a compiler knows to be the same throughout the group

// Removes the lowest digit from a number in a mixed radix, and returns it. Vector units have no integer division, so
// the quotient is estimated in floats.
int peel(inout int number, int radix) {
  float reciprocal = 1.0 / float(radix);
#if small
  // Below 2^20, the error that GLSL allows is less than the half that keeps the quotient away from whole numbers.
  int rest = int((float(number) + 0.5) * reciprocal);
  int digit = number - rest * radix;
  number = rest;
  return digit;
#else
  // Refined once, it is at most one too large. That is exact for all 31 bits.
  int rest = int(float(number) * reciprocal * 0.999999);
  rest += int(float(number - rest * radix) * reciprocal + 0.5);
  int digit = number - rest * radix;
  number = rest - int(digit < 0);
  return digit < 0 ? digit + radix : digit;
#endif
}

ivec2 texel_position(int index) { return ivec2(uint(index) % ${texture_width}u, uint(index) / ${texture_width}u); }
