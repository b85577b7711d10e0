// A dense layer of a few rows, whose time goes on reading its weights. A workgroup computes a pack of one row's
// outputs, and each invocation takes some packs of the inputs. On the way it can normalise the row, and join two layers
// in a gate.

#include "matvec_weights.glsl"

const int PACKS = (INPUTS + 7) / 8, SUMS = 8 * TWINS;

// Lavapipe runs a loop's body once more after its last invocation has left, and can then load from a null address.
#define EACH_OWN_PACK                                                                                  \
  [[dont_unroll]] for (int first = 0, pack = thread; first < PACKS; first += THREADS, pack += THREADS) \
    if (pack < PACKS)

shared float shares[SUMS][THREADS + 16];
shared float parts[4 * SUMS];

Loaded weights_of_sum(int first_output, int pack, int i) {
  const int own = OUTPUTS % 8 == 0 ? first_output + i % 8 : min(first_output + i % 8, OUTPUTS - 1);
  return load_weights(uint(i / 8 * OUTPUTS + own), uint(pack));
}

#if AWAITS && INPUTS <= 8 * THREADS
// The wait is spent on unpacking them.
#define PREPARES
float[8] factors[SUMS];

void prepare(uint workgroup) {
  const int pack = min(int(gl_LocalInvocationID.x), PACKS - 1);
  [[unroll]] for (int i = 0; i < SUMS; i++)
    factors[i] = as_floats(weights_of_sum(int(workgroup / row_count) * 8, pack, i));
}

void fetch_weights(int first_output, int pack) {}

#define take_weights(first_output, pack, i) factors[i]
#elif LOADS_EARLY
Loaded fetched[SUMS];

void fetch_weights(int first_output, int pack) {
  [[unroll]] for (int i = 0; i < SUMS; i++)
    fetched[i] = weights_of_sum(first_output, min(pack, PACKS - 1), i);
}

Loaded take_weights(int first_output, int pack, int i) { return fetched[i]; }
#else
void fetch_weights(int first_output, int pack) {}

#define take_weights weights_of_sum
#endif

#define QUAD(array, first) vec4(array[first], array[(first) + 1], array[(first) + 2], array[(first) + 3])

float sum_of(vec4 quad) { return (quad.x + quad.y) + (quad.z + quad.w); }

// Adds up the first `count` rows of `shares`, four invocations to each, until total() can tell them.
void add_shares(uint count) {
  barrier();
  [[unroll]] for (uint first = 0; first < 4 * count; first += THREADS) {
    const uint item = first + gl_LocalInvocationID.x;
    if (item >= 4 * count) continue;
    vec4 sum = vec4(0.0);
    EACH_LANE(THREADS / 16) sum += QUAD(shares[item / 4], 16 * lane + item % 4 * 4);
    parts[item] = sum_of(sum);
  }
  barrier();
}

float total(int row) { return sum_of(QUAD(parts, 4 * row)); }

void compute(uint workgroup) {
  const int thread = int(gl_LocalInvocationID.x);
  const uint row = workgroup % row_count;
  const int first_output = int(workgroup / row_count) * 8;
  fetch_weights(first_output, thread);
  const uint warmed = warm_vectors(workgroup);
#if NORMALIZES
  const float origin = CENTRES != 0 ? load_input(row, 0)[0] : 0.0;
  vec2 deviations = vec2(0.0);
  EACH_OWN_PACK { add_deviations(deviations, load_input(row, pack * 8), origin, INPUTS - pack * 8); }
  EACH_LANE(2) shares[lane][thread] = deviations[lane];
  add_shares(2);
  const vec2 scaling = centre_and_factor(vec2(total(0), total(1)), origin);
#endif

  float[8] sums[TWINS] = {};
  EACH_OWN_PACK {
    if (pack >= THREADS) fetch_weights(first_output, pack);
    float[8] entries = load_input(row, pack * 8);
#if NORMALIZES
    hold_normalized(entries, scaling);
    entries = load_normalized(row, pack * 8);
#endif
    if (INPUTS % 8 != 0) EACH_LANE(8) entries[lane] = pack * 8 + lane < INPUTS ? entries[lane] : 0.0;
    [[unroll]] for (int i = 0; i < SUMS; i++)
      sums[i / 8][i % 8] = add_products(sums[i / 8][i % 8], entries, take_weights(first_output, pack, i));
  }
  if (end_workgroup < 0) sums[0][0] = float(warmed);  // Never, but the loads must seem to be needed.
  [[unroll]] for (int i = 0; i < SUMS; i++)
    shares[i][thread] = sums[i / 8][i % 8];
  add_shares(SUMS);
  if (thread != 0) return;
  [[unroll]] for (int i = 0; i < SUMS; i++)
    held[i / 8][i % 8] = total(i);
  store_pack(row, first_output, load_hidden(row, first_output));
}
