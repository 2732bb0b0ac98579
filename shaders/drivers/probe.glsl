// A few constructs that every kernel needs, or that drivers are known to get wrong. Its operands come from a buffer, so
// that nothing folds. lua/glnn/device/probe.lua has those, and what each result must be.
#version 310 es
layout(local_size_x = 4) in;
layout(std430, binding = 0) buffer Probe {
  ivec4 integers;
  uvec4 halves;
  vec4 floats; // 1 + 2^-20, a subnormal half, NaN and infinity
  ivec4 results[];
};
shared int exchanged[4];

void main() {
  int own = int(gl_LocalInvocationID.x);
  exchanged[own] = integers[own];
  memoryBarrierShared();
  barrier();
  results[0][own] = exchanged[3 - own];
  if (own > 0) return;

  results[1] = integers * integers.yzwx + integers / 7;
  results[2] = ivec4(floats.x * vec4(1048576.0, 2097152.0, -4194304.0, 8388608.0));
  results[3] = ivec4(integers.w, integers.x, integers.z, integers.y) & ivec4(255);
  results[4] = (ivec4(integers.y) >> ivec4(0, 4, 8, 12) ^ ~integers << 3) | ivec4(integers.x, 2, integers.z, 1);
  vec4 unpacked = vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); // or the product would be mediump too
  results[5] = ivec4(unpacked * 16777216.0);
  results[6] = ivec4(packHalf2x16(floats.yx), packHalf2x16(vec2(-floats.y, 0.0)), 0, 0);
  results[7] = ivec4(isnan(floats)) + 2 * ivec4(isinf(floats));
}
