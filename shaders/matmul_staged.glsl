// Batches of rows x depth times depth x columns, through shared memory.
#include common/tile
#include common/weights
uniform int batches;

#define Row int
#define find_row locate_source
#define fetch_row fetch_source
#include common/staged

void run(int id) {
  id = first_in_group >> 6;
  begin_block(id);
  int batch = peel(id, batches);
  multiply_block(batch * rows, locate_weights(batch * depth), id);
  finish_tile(batch * rows, id);
}
