// Softmax, or division by the deviation, of each row. A team reads its row three times, in one dispatch. A long row is
// split into parts, and takes two: one measures each part, and the other merges those measurements and divides.
#include common/team
uniform int channels;
uniform int parts;
uniform int part_length; // in channels: whole slices
uniform float epsilon;
uniform float least_centre;
uniform float least_divisor;

int member, start, first_slice, limit;

TEAM_COMBINE(team_sum, total + next)
#if softmax
TEAM_COMBINE(team_maximum, max(total, next))
#define SHIFTED(value) exp((value) - centre)
#else
#define SHIFTED(value) ((value) - centre)
#endif

#define EACH_SLICE for (int slice = first_slice + member; 4 * slice < limit; slice += ${team})
#define EACH_PART for (int part = member; part < parts; part += ${team})

#if merges
float channels_of(int part) { return float(min(channels - part * part_length, part_length)); }

// The whole row's centre and spread, from those of its parts.
vec2 measure(int row) {
#if softmax
  float centre = least_centre;
  EACH_PART centre = max(centre, load_measures(row * parts + part, 0).x);
  centre = team_maximum(member, vec4(centre)).x;
#else
  float centre = 0.0;
  EACH_PART centre += channels_of(part) * load_measures(row * parts + part, 0).x;
  centre = team_sum(member, vec4(centre)).x / float(channels);
#endif
  float spread = 0.0;
  EACH_PART {
    vec2 own = load_measures(row * parts + part, 0).xy;
#if softmax
    spread += own.y * SHIFTED(own.x);
#else
    spread += own.y + channels_of(part) * SHIFTED(own.x) * SHIFTED(own.x);
#endif
  }
  return vec2(centre, team_sum(member, vec4(spread)).x);
}
#else
vec4 within_row(vec4 value, int slice, float otherwise) {
  return mix(vec4(otherwise), value, lessThan(4 * slice + LANES, ivec4(channels)));
}

// The centre, which is the maximum or the mean, and the spread: the sum of the powers or of the squared deviations.
vec2 measure(int row) {
  float centre = 0.0;
#if softmax
  vec4 largest = vec4(least_centre);
  EACH_SLICE largest = max(largest, within_row(fetch_source(start, slice), slice, -INFINITY));
  largest = team_maximum(member, largest);
  centre = max(max(largest.x, largest.y), max(largest.z, largest.w));
#elif centred
  vec4 sum = vec4(0.0);
  EACH_SLICE sum += within_row(fetch_source(start, slice), slice, 0.0);
  centre = dot(team_sum(member, sum), vec4(1.0)) / float(limit - 4 * first_slice);
#endif
  vec4 spread = vec4(0.0);
  EACH_SLICE {
    vec4 value = fetch_source(start, slice);
#if softmax
    spread += within_row(mix(SHIFTED(value), value, isnan(value)), slice, 0.0); // a driver's exp may drop NaN
#else
    vec4 next = within_row(SHIFTED(value), slice, 0.0);
    spread += next * next;
#endif
  }
  return vec2(centre, dot(team_sum(member, spread), vec4(1.0)));
}
#endif

void run(int id) {
  member = id % ${team};
  id /= ${team};
  int row = id;
#if split
  first_slice = peel(row, parts) * (part_length >> 2);
  limit = min(4 * first_slice + part_length, channels);
#else
  first_slice = 0;
  limit = channels;
#endif
  start = locate_source(row);

  vec2 measured = measure(row);
#if measures
  if (member == 0) finish(id, 0, measured.xyxy);
#else
  float centre = measured.x;
#if softmax
  float divisor = max_or_nan(vec4(measured.y), vec4(least_divisor)).x;
#else
  float divisor = sqrt(measured.y / float(channels) + epsilon);
#endif
  EACH_SLICE finish(row, slice, SHIFTED(fetch_source(start, slice)) / divisor);
#endif
}
