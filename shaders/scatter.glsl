// Writes each element of the updates into the row that its index names. An index out of range is a fault.
layout(std430, binding = 0) coherent buffer Result { int words[]; };
uniform int rows;
uniform int width;

#if float
#define encode floatBitsToInt
#define decode intBitsToFloat
#else
#define encode int
#define decode int
#endif

void run(int id) {
  ${scalar} update = load_updates(id, 0).x;
  int column = peel(id, width);
  int row = checked_index(load_indices(id, 0).x, -rows, rows);

  int at = row * width + column;
#if combine
  // Several updates may name one row, and ES has no atomics on floats: swap until nobody else came between.
  int seen = words[at], expected;
  do {
    expected = seen;
    ${scalar} old = decode(expected);
    seen = atomicCompSwap(words[at], expected, encode(${combine}));
  } while (seen != expected);
#if checked
  ${checked}(ivec4(expected), ivec4(update));
#endif
#else
  words[at] = encode(update);
#endif
}
