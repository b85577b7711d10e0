// A dense layer of many rows and few inputs. A subgroup keeps ROWS matrices of rows in registers, with all their
// inputs, and takes them through the outputs a span at a time, so it needs no barrier. On the way it can normalise the
// rows, join two layers in a gate, and multiply the result by a second layer.
// Weights: the matrices in the order in which they are used, each as [invocation][element] of fp16.

#include "fragments.glsl"

const int IN_SPANS = (INPUTS + SPAN - 1) / SPAN, SPANS = (OUTPUTS + SPAN - 1) / SPAN;
const int SECOND_SPANS = (SECOND_OUTPUTS + SPAN - 1) / SPAN;
const int FIRST_STEPS = IN_SPANS * TWINS * SPAN_MATRICES * SPAN_MATRICES;
const int STEPS = FIRST_STEPS + SECOND_SPANS * SPAN_MATRICES * SPAN_MATRICES;

uint rows[ROWS][LINES];
Pixels inputs[ROWS][IN_SPANS][SPAN_MATRICES];
uvec4 early_weights[AHEAD];

// Where this invocation's pack of a span starts. A pack past the end repeats the last.
int start_in(int span, int count) {
  return count % SPAN == 0 ? span * SPAN + own_start() : min(span * SPAN + own_start(), (count - 1) / 8 * 8);
}

// Lanes past the end may hold a NaN, which a weight of zero would not hide.
uvec4 without_padding(uvec4 halves, int span, int count) {
  if (count % SPAN == 0 || span < count / SPAN) return halves;
  return first_lanes(halves, count - span * SPAN - own_start());
}

#if NORMALIZES
#if LOADS_HALVES
uvec4 raw_inputs[ROWS][LINES][IN_SPANS];
#define raw_pack(tile, line, span, zero) from_halves(raw_inputs[tile][line][span] ^ (zero))
#else
#define raw_pack(tile, line, span, zero) load_input(rows[tile][line] + (zero), start_in(span, INPUTS))
#endif

void take_inputs() {
#if LOADS_HALVES
  EACH(tile, ROWS) EACH(line, LINES) EACH(span, IN_SPANS) {
    raw_inputs[tile][line][span] = load_input(rows[tile][line], start_in(span, INPUTS))[0];
  }
#endif
  vec2 scalings[ROWS][LINES];
  EACH(tile, ROWS) EACH(line, LINES) {
    const float first = raw_pack(tile, line, 0, 0)[0];
    const float origin = CENTRES != 0 ? subgroupShuffle(first, gl_SubgroupInvocationID & ~(SHARERS - 1)) : 0.0;
    vec2 sums = vec2(0.0);
    EACH(span, IN_SPANS) {
      add_deviations(sums, raw_pack(tile, line, span, 0), origin,
                     span < INPUTS / SPAN ? 8 : INPUTS - span * SPAN - own_start());
    }
    scalings[tile][line] = centre_and_factor(vec2(across_row(sums.x, false), across_row(sums.y, false)), origin);
  }
  // Parameter 0 is never negative. Behind it, the compiler converts the inputs again, and does not keep them as fp32.
  EACH(span, IN_SPANS) EACH(tile, ROWS) EACH(line, LINES) {
    hold_normalized(raw_pack(tile, line, span, pushed[0] >> 31), scalings[tile][line]);
    const uvec4 halves = without_padding(load_normalized(rows[tile][line], start_in(span, INPUTS))[0], span, INPUTS);
    PUT_HALVES(inputs[tile][span], line, halves);
  }
}
#else
void take_inputs() {
  EACH(tile, ROWS) EACH(line, LINES) EACH(span, IN_SPANS) {
    const uvec4 halves = without_padding(load_input(rows[tile][line], start_in(span, INPUTS))[0], span, INPUTS);
    PUT_HALVES(inputs[tile][span], line, halves);
  }
}
#endif

uvec4 load_weights(int span, int step) {
  const uint own = (span * STEPS * SUBGROUP_SIZE + gl_SubgroupInvocationID % SUBGROUP_SIZE) * 16;
  return WordsIn(advanced(weights, own)).at[step * SUBGROUP_SIZE];
}

// The weights of a step, whose registers then start to load those of a later one.
Weights take_weights(int span, int step) {
  Weights matrix;
  EACH_LANE(8) matrix[lane] = unpackFloat2x16(early_weights[step % AHEAD][lane / 2])[lane % 2];
  const int later = step + AHEAD;
  early_weights[step % AHEAD] = load_weights(later < STEPS ? span : min(span + 1, SPANS - 1), later % STEPS);
  return matrix;
}

// Rows past the end repeat the last, and store its values again. With no branch, a span's loads are in flight together.
void compute(uint workgroup) {
  const int first_span = int(workgroup % part_count) * spans_a_part, end_span = min(first_span + spans_a_part, SPANS);
  const uint first_row = (workgroup / part_count * (THREADS / SUBGROUP_SIZE) + own_subgroup()) * ROWS * SIDE;
  if (first_row >= row_count) return;
  EACH(tile, ROWS) EACH(line, LINES) rows[tile][line] = min(first_row + tile * SIDE + own_row(line), row_count - 1);
  EACH(step, AHEAD) early_weights[step] = load_weights(first_span, step);
  take_inputs();
#if SECOND_OUTPUTS
  Sums results[ROWS][SECOND_SPANS][SPAN_MATRICES];
  EACH(tile, ROWS) EACH(span, SECOND_SPANS) EACH(block, SPAN_MATRICES) results[tile][span][block] = Sums(0.0);
#endif

  [[dont_unroll]] for (int span = first_span; span < end_span; span++) {
    Sums sums[ROWS][TWINS][SPAN_MATRICES];
    EACH(tile, ROWS) EACH(twin, TWINS) EACH(block, SPAN_MATRICES) sums[tile][twin][block] = Sums(0.0);
    EACH(step, FIRST_STEPS) {
      const int depth = step / (TWINS * SPAN_MATRICES), twin = step / SPAN_MATRICES % TWINS,
                block = step % SPAN_MATRICES;
      const Weights matrix = take_weights(span, step);
      EACH(tile, ROWS) {
        sums[tile][twin][block] =
            multiply_add(inputs[tile][depth / SPAN_MATRICES][depth % SPAN_MATRICES], matrix, sums[tile][twin][block]);
      }
    }
#if SECOND_OUTPUTS
    Pixels hidden[ROWS][SPAN_MATRICES];
    EACH(tile, ROWS) EACH(line, LINES) {
      EACH(twin, TWINS) EACH_LANE(8) held[twin][lane] = ELEMENT(sums[tile][twin], line, lane);
      // What is made of a pack past the end might overflow, and be reported.
      const int start = span * SPAN + own_start();
      uvec4 halves = uvec4(0);
      if (SPANS * SPAN - OUTPUTS < 8 || start < OUTPUTS)
        halves = without_padding(load_hidden(rows[tile][line], start)[0], span, OUTPUTS);
      PUT_HALVES(hidden[tile], line, halves);
    }
    EACH(step, STEPS - FIRST_STEPS) {
      const int depth = step / (SECOND_SPANS * SPAN_MATRICES), later = step / SPAN_MATRICES % SECOND_SPANS,
                block = step % SPAN_MATRICES;
      const Weights matrix = take_weights(span, FIRST_STEPS + step);
      EACH(tile, ROWS)
      results[tile][later][block] = multiply_add(hidden[tile][depth], matrix, results[tile][later][block]);
    }
#else
    const int start = span * SPAN + own_start();
    if (OUTPUTS % SPAN == 0 || start < OUTPUTS) {
      EACH(tile, ROWS) EACH(line, LINES) {
        EACH(twin, TWINS) EACH_LANE(8) held[twin][lane] = ELEMENT(sums[tile][twin], line, lane);
        store_pack(rows[tile][line], start, load_hidden(rows[tile][line], start));
      }
    }
#endif
  }

#if SECOND_OUTPUTS
  EACH(span, SECOND_SPANS) {
    const int start = span * SPAN + own_start();
    if (span < SECOND_OUTPUTS / SPAN || start < SECOND_OUTPUTS) {
      EACH(tile, ROWS) EACH(line, LINES) {
        float[8] pack;
        EACH_LANE(8) pack[lane] = ELEMENT(results[tile][span], line, lane);
        store_pack(rows[tile][line], start, pack);
      }
    }
  }
#endif
}
