// A dense layer of one row, whose time goes on reading its weights. A workgroup computes a pack of outputs, and each
// invocation takes some packs of the inputs. On the way it can normalise the row, and join two layers in a gate.
// Weights: [pack of outputs][twin][input in its pack][pack of inputs][output], as fp16 or fp32.

const int PACKS = (INPUTS + 7) / 8, SUMS = 8 * TWINS;

shared float shares[SUMS][THREADS + 1];
shared float parts[THREADS];

#if HALF_WEIGHTS
#define Loaded uvec4
#define load_weights(index) WordsIn(weights).at[index]
#define as_floats from_halves
#else
#define Loaded float[8]
#define load_weights(index) load_float32(weights, index)
#define as_floats(loaded) loaded
#endif

#if LOADS_EARLY
Loaded factors[SUMS];

void fetch_weights(uint workgroup, int pack) {
  [[unroll]] for (int i = 0; i < SUMS; i++)
    factors[i] = load_weights((workgroup * SUMS + i) * PACKS + min(pack, PACKS - 1));
}

Loaded take_weights(uint workgroup, int pack, int i) { return factors[i]; }
#else
void fetch_weights(uint workgroup, int pack) {}

Loaded take_weights(uint workgroup, int pack, int i) { return load_weights((workgroup * SUMS + i) * PACKS + pack); }
#endif

// Adds up the first `count` rows of `shares`, which is a power of two, until total() can tell each.
void add_shares(uint count) {
  const uint thread = gl_LocalInvocationID.x;
  barrier();
  float sum = 0.0;
  for (uint i = 0; i < count; i++) sum += shares[thread % count][thread / count * count + i];
  parts[thread] = sum;
  barrier();
}

float total(uint row, uint count) {
  float sum = 0.0;
  for (uint i = row; i < THREADS; i += count) sum += parts[i];
  return sum;
}

void compute(uint workgroup) {
  const int thread = int(gl_LocalInvocationID.x);
  fetch_weights(workgroup, thread);
  const uint warmed = warm_vectors(workgroup);
#if NORMALIZES
  const float origin = CENTRES != 0 ? load_input(0, 0)[0] : 0.0;
  vec2 deviations = vec2(0.0);
  for (int pack = thread; pack < PACKS; pack += THREADS) {
    add_deviations(deviations, load_input(0, pack * 8), origin, INPUTS - pack * 8);
  }
  EACH_LANE(8) shares[lane][thread] = deviations[lane % 2];
  add_shares(8);
  const vec2 scaling = centre_and_factor(vec2(total(0, 8), total(1, 8)), origin);
#endif

  float[8] sums[TWINS] = {};
  for (int pack = thread; pack < PACKS; pack += THREADS) {
    if (pack >= THREADS) fetch_weights(workgroup, pack);
    float[8] entries = load_input(0, pack * 8);
#if NORMALIZES
    hold_normalized(entries, scaling);
    entries = load_normalized(0, pack * 8);
#endif
    [[unroll]] for (int i = 0; i < SUMS; i++) {
      const float entry = INPUTS % 8 == 0 || pack * 8 + i % 8 < INPUTS ? entries[i % 8] : 0.0;
      const float[8] outputs = as_floats(take_weights(workgroup, pack, i));
      EACH_LANE(8) sums[i / 8][lane] = fma(entry, outputs[lane], sums[i / 8][lane]);
    }
  }
  if (end_workgroup < 0) sums[0][0] = float(warmed);  // Never, but the loads must seem to be needed.
  [[unroll]] for (int i = 0; i < SUMS; i++)
    shares[i][thread] = sums[i / 8][i % 8];
  add_shares(SUMS);
  if (thread != 0) return;
  [[unroll]] for (int i = 0; i < SUMS; i++)
    held[i / 8][i % 8] = total(i, SUMS);
  store_pack(0, int(workgroup) * 8, load_hidden(0, int(workgroup) * 8));
}
