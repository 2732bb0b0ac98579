// One of the maps of a bundle. Its result or its operand may be a part of a whole, from a position that is known only
// at run time. If that part does not fit, nothing is written, and it is a fault unless a journal is being kept.
uniform int slices${number};
uniform int invocations${number};
#if placed
uniform int part_places${number};
uniform int whole_places${number};
#endif

void run${number}(int row) {
#if placed
  int position = load_position${number}(0, 0).x;
#if checked
  if (!checked_position(position, part_places${number}, whole_places${number})) return;
#else
  if (position < 1 || position > whole_places${number} - part_places${number} + 1) return;
#endif
  ${placed}_place = position - 1;
#endif
  int slice = peel(row, slices${number});
${code}  store_result${number}(row, slice, result);
}
