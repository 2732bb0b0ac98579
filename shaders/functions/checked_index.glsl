// The place, from 0, that an index names in an axis. One outside it is a fault, and gives the nearest place. A negative
// index counts from the end, down to `lowest`.
int checked_index(int index, int lowest, int size) {
  if (index < lowest || index >= size) report_fault(INDEX_FAULT, index, size);
  return max(min(index < 0 ? index + size : index, size - 1), 0);
}
