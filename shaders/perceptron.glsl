// A few small dense layers in one dispatch. A group of 64 takes one row through them all: its members share each
// layer's slices and split their sums, and pass the results on in shared memory. One table holds every layer's weights,
// each followed by the rows of constants that its activation reads.
uniform ivec4 layers[${layer_count}]; // where it starts in the table, its depth in slices, its width, its parts
uniform int layer_count;

shared vec4 partial_sums[64];
shared vec4 hidden[64];

int member, constants, slices;

vec4 constant(int index, int slice) { return load_table(constants + index * slices + slice, 0); }

vec4 activate(int layer, int slice, vec4 value) {
${activations}  return value;
}

// Gives the first `slices` members a slice each of the layer's product.
vec4 multiply(ivec4 layer, bool is_first, int row) {
  slices = (layer.z + 3) >> 2;
  constants = layer.x + 4 * layer.y * slices;
  int part = member;
  int slice = peel(part, slices);
  vec4 sum = vec4(0.0);
  for (int k = part < layer.w ? part : layer.y; k < layer.y; k += layer.w) {
    vec4 inputs = is_first ? load_source(row, k) : hidden[k];
    unroll(lane, 4) { sum += load_table(layer.x + (4 * k + lane) * slices + slice, 0) * inputs[lane]; }
  }
  partial_sums[member] = sum;
  memoryBarrierShared();
  barrier();
  for (int other = part == 0 ? 1 : layer.w; other < layer.w; other++) sum += partial_sums[other * slices + slice];
  return sum;
}

void run(int id) {
  member = int(gl_LocalInvocationID.x);
  int row = first_in_group >> 6;
  vec4 value = multiply(layers[0], true, row);
  for (int layer = 1; layer < layer_count; layer++) {
    if (member < slices) {
      bvec4 is_channel = lessThan(4 * member + LANES, ivec4(layers[layer - 1].z));
      hidden[member] = mix(vec4(0.0), activate(layer - 1, member, value), is_channel);
    }
    memoryBarrierShared();
    barrier();
    value = multiply(layers[layer], false, row);
  }
  if (member < slices) finish(row, member, value);
}
