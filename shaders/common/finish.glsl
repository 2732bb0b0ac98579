// The start of `finish`, which runs the epilogue on a slice and stores it. A kernel that finishes many rows of the same
// few slices gives each of those a place, and first has their bias and the like loaded, once.
#if held
void hold_operands(int place, int slice) {${holds} }
void finish(int place, int row, int slice, ${vector} value) {
#else
void finish(int row, int slice, ${vector} value) {
#endif
