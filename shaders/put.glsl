// Writes a part into the whole along an axis, from a position that is known only at run time. A part that does not
// fit is a fault, and none of it is written. The variant that saves copies the other way, and notes the position.
uniform int slices;
uniform int inner_rows;
uniform int part_places;
uniform int whole_places;
#if saves
layout(std430, binding = 0) writeonly buffer Journal { int saved_position[]; };
#endif

void run(int id) {
  int position = load_position(0, 0).x;
#if saves
  if (id == 0) saved_position[0] = position;
#endif
#if can_fault
  if (!checked_position(position, part_places, whole_places)) return;
#else
  if (position < 1 || position > whole_places - part_places + 1) return;
#endif
  int slice = peel(id, slices);
  int part_row = id;
  int inner = peel(id, inner_rows);
  int place = position - 1 + peel(id, part_places);
  int whole_row = (id * whole_places + place) * inner_rows + inner;
#if saves
  finish(part_row, slice, load_source(whole_row, slice));
#else
  finish(whole_row, slice, load_source(part_row, slice));
#endif
}
