// What the kernels of attention share. A head of the keys has a row for each query of each head that shares it. No
// kernel stores its scores: a row keeps its largest so far, and its weights and their total are relative to that.
uniform int query_count;
uniform int key_count;
uniform int key_heads;
uniform int sharing; // query heads for each of those
uniform int tiles;   // of rows, for each head of the keys
uniform int value_slices;
uniform int value_parts;
uniform int first_place; // of the first query among the keys, from 0
uniform int window;
uniform float scale;
uniform float softcap;

#include common/weighted_sums

int batch;
int key_head;
int keys_start;
int keys_step;
int values_start;
int values_step;

// `head` counts the heads of the keys through the whole batch.
void find_head(int head) {
  keys_start = locate_keys(head * key_count);
  keys_step = locate_keys(head * key_count + 1) - keys_start;
  values_start = locate_values(head * key_count);
  values_step = locate_values(head * key_count + 1) - values_start;
  batch = head;
  key_head = peel(batch, key_heads);
}

int place_of_first_query() {
#if positioned
  return clamp(load_position(0, 0).x - 1, -query_count, 1 << 30);
#else
  return first_place;
#endif
}

// The query and the head that a row stands for. Rows past the last repeat it.
ivec2 query_of(int row) {
  row = min(row, query_count * sharing - 1);
  int head = key_head * sharing + peel(row, sharing);
  return ivec2(row, head);
}

int source_row(ivec2 query) { return (batch * key_heads * sharing + query.y) * query_count + query.x; }
int result_row(ivec2 query) { return (batch * query_count + query.x) * key_heads * sharing + query.y; }

// The keys that the queries from one place to another may see: the first, at the start of a slice, and their limit.
ivec2 seen_keys(int first, int last) {
#if causal
  return ivec2(max(first - window + 1, 0) & ~3, min(last + 1, key_count));
#else
  return ivec2(0, key_count);
#endif
}

vec4 scores_of(vec4 products) {
  vec4 scores = products * scale;
#if capped
  scores = softcap * (1.0 - 2.0 / (exp(clamp(2.0 * scores / softcap, -40.0, 40.0)) + 1.0));
#endif
  return scores;
}

#if boolean_mask
vec4 apply_mask(vec4 scores, vec4 mask) { return mix(vec4(-INFINITY), scores, bvec4(mask)); }
#elif masked
vec4 apply_mask(vec4 scores, vec4 mask) { return scores + mask; }
#endif

// An age is how far a key lies before its query.
vec4 apply_window(vec4 scores, ivec4 ages) {
#if causal
  scores = mix(vec4(-INFINITY), scores, lessThan(uvec4(ages), uvec4(window)));
#endif
  return scores;
}
