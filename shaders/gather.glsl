// Picks places along an axis. An index out of range is a fault.
uniform int slices;
uniform int inner_rows;
uniform int source_places;
uniform int result_places;
uniform int lowest_index;

void run(int id) {
  int slice = peel(id, slices);
  int row = id;
  int inner = peel(id, inner_rows);
  int place = checked_index(load_indices(peel(id, result_places), 0).x, lowest_index, source_places);
  finish(row, slice, load_source((id * source_places + place) * inner_rows + inner, slice));
}
