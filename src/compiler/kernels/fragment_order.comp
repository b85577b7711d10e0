// Checks what fragments.glsl relies on, by loading matrices whose elements are their own places. It answers as
// weight_order.comp does: the numbers in order if all is so, and then how many of them an invocation wrote.

#include "fragments.glsl"

shared uvec4 halves[SIDE * SIDE / 8];
shared float floats[SIDE * SIDE];

void compute(uint workgroup) {
  for (uint word = gl_LocalInvocationID.x; word < halves.length(); word += THREADS) {
    float[8] pack;
    EACH_LANE(8) floats[8 * word + lane] = pack[lane] = float(8 * word + lane);
    halves[word] = to_halves(pack);
  }
  barrier();
  Pixels left;
  Sums sums;
  coopMatLoad(left, halves, 0, SIDE / 8, BY_PIXELS);
  coopMatLoad(sums, floats, 0, SIDE, BY_PIXELS);
  bool holds = left.length() == LINES * PLACES && sums.length() == LINES * PLACES;
  for (int i = 0; holds && i < LINES * PLACES; i++) {
    const int place = own_row(i / PLACES) * SIDE + column_of(own_start() + i % PLACES);
    holds = int(left[i]) == place && int(sums[i]) == place;
  }
  for (int i = int(gl_SubgroupInvocationID); i < ANSWERS; i += THREADS) Int32sOut(order).at[i] = holds ? i : -1;
  if (gl_SubgroupInvocationID == 0) Int32sOut(order).at[ANSWERS] = ANSWERS / THREADS;
}
