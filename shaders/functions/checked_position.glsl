// Whether a part fits in an axis from this position, which counts from 1. It is a fault if not.
bool checked_position(int position, int part_places, int whole_places) {
  bool fits = position >= 1 && position <= whole_places - part_places + 1;
  if (!fits) report_fault(POSITION_FAULT, position, whole_places);
  return fits;
}
