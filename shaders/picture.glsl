// Makes each pixel of a picture from another picture, with a tent filter that widens as it reduces, and then mixes the
// channels. Either side may be a user's texture.
uniform ivec2 source_size;
uniform ivec2 result_size;
uniform vec2 origin;    // where the result's first corner lies in the source
uniform vec2 pace;      // source pixels for each pixel of the result; negative to flip
uniform ivec4 content;  // left, top, right, bottom; the result is `border` outside it
uniform vec4 mixing[5]; // what each source channel adds, then a constant
uniform vec4 border;

#if encodes
vec3 to_srgb(vec3 light) {
  vec3 curve = 1.055 * pow(max(light, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
  return mix(curve, 12.92 * light, lessThan(light, vec3(0.0031308)));
}
#endif

#if samples
uniform highp sampler2D picture;
vec4 pixel(int item, ivec2 at) {
  vec4 colour = texelFetch(picture, at, 0);
#if encodes
  colour.rgb = to_srgb(colour.rgb);
#endif
#if was_bytes
  colour = round(colour * 255.0) / 255.0; // drivers only approximate the curve that they decoded with
#endif
  return colour;
}
#else
vec4 pixel(int item, ivec2 at) { return vec4(load_source((item * source_size.y + at.y) * source_size.x + at.x, 0)); }
#endif

#if canvas_format
layout(${canvas_format}, binding = 0) writeonly uniform highp image2D canvas;
uniform int first_row; // where the result is a band of the canvas
void draw(ivec2 at, vec4 colour) {
#if decodes
  vec3 curve = pow((max(colour.rgb, 0.04045) + 0.055) / 1.055, vec3(2.4));
  colour.rgb = mix(curve, colour.rgb / 12.92, lessThan(colour.rgb, vec3(0.04045)));
#endif
#if half
  colour = storable_half(colour);
#endif
  imageStore(canvas, at + ivec2(0, first_row), colour);
}
#endif

vec4 filtered(int item, vec2 centre) {
  vec2 reach = max(abs(pace), 1.0);
  ivec2 first = max(ivec2(floor(centre - reach + 0.5)), 0);
  ivec2 limit = min(ivec2(ceil(centre + reach - 0.5)), source_size);
  vec4 sum = vec4(0.0);
  float total = 0.0;
  for (int y = first.y; y < limit.y; y++) {
    for (int x = first.x; x < limit.x; x++) {
      vec2 weights = 1.0 - abs(vec2(x, y) + 0.5 - centre) / reach;
      sum += weights.x * weights.y * pixel(item, ivec2(x, y));
      total += weights.x * weights.y;
    }
  }
  return sum / total;
}

void run(int id) {
  int item = id;
  ivec2 at;
  at.x = peel(item, result_size.x);
  at.y = peel(item, result_size.y);
#if resizes
  vec4 colour = filtered(item, origin + pace * (vec2(at) + 0.5));
#else
  vec4 colour = pixel(item, clamp(ivec2(origin + pace * (vec2(at) + 0.5)), ivec2(0), source_size - 1));
#endif
  colour = mat4(mixing[0], mixing[1], mixing[2], mixing[3]) * colour + mixing[4];
  if (any(lessThan(at, content.xy)) || any(greaterThanEqual(at, content.zw))) colour = border;
#if canvas_format
  draw(at, colour);
#else
  finish(id, 0, colour);
#endif
}
