// The weights of matvec.comp, [twin][output][input], of BITS bits each. Those of up to 8 are steps in blocks of
// BLOCK_PACKS packs, as graph/rules/packed_weights.hpp describes. A row has ROW_PACKS packs.

#if BITS == 32
#define Loaded float[8]
#define load_weights(row, pack) load_float32(weights, (row) * ROW_PACKS + (pack))
#define as_floats(loaded) loaded
#elif BITS == 16
#define Loaded uvec4
#define load_weights(row, pack) WordsIn(weights).at[(row) * ROW_PACKS + (pack)]
#define as_floats from_halves
#endif

float add_products(float sum, float[8] entries, float[8] factors) {
  EACH_LANE(8) sum = fma(entries[lane], factors[lane], sum);
  return sum;
}

#if BITS == 16
float add_products(float sum, float[8] entries, Loaded loaded) { return add_products(sum, entries, as_floats(loaded)); }
#elif BITS < 16
const float MIDDLE = 1 << (BITS - 1);

struct Loaded {
  uvec2 words;
  float scale, zero;
};

Loaded load_weights(uint row, uint pack) {
  const uint index = row * ROW_PACKS + pack, block = row * (ROW_PACKS / BLOCK_PACKS) + pack / BLOCK_PACKS;
  Loaded loaded;
#if BITS == 8
  loaded.words = HalfWordsIn(weights).at[index];
#elif BITS == 4
  loaded.words = uvec2(Uint32sIn(weights).at[index], 0);
#else
  loaded.words = uvec2(uint(Uint16sIn(weights).at[index]), 0);
#endif
  loaded.scale = float(ScalesIn(scales).at[block]);
#ifdef ZerosIn
  loaded.zero = float(ZerosIn(zeros).at[block]);
#endif
  return loaded;
}

// A step less MIDDLE. Converting an integer is slow, so its bits are put in a float where the lowest is worth 1.
float centred_step(uvec2 words, int lane) {
  const int bit = lane * BITS, place = bit % 16;
  const uint field = (words[bit / 32] >> (bit % 32 - place)) & (((1u << BITS) - 1) << place);
  precise const float centred = uintBitsToFloat(field | uint(150 - place) << 23) - (float(1 << (23 - place)) + MIDDLE);
  return centred;
}

float[8] as_floats(Loaded loaded) {
  float[8] factors;
  EACH_LANE(8) factors[lane] = centred_step(loaded.words, lane);
#ifdef ZerosIn
  EACH_LANE(8) factors[lane] += MIDDLE - loaded.zero;
#endif
  EACH_LANE(8) factors[lane] *= loaded.scale;
  return factors;
}

float add_products(float sum, float[8] entries, Loaded loaded) {
  float product = 0.0;
  EACH_LANE(8) product = fma(entries[lane], centred_step(loaded.words, lane), product);
#ifdef ZerosIn
  float all_entries = 0.0;
  EACH_LANE(8) all_entries += entries[lane];
  product = fma(all_entries, MIDDLE - loaded.zero, product);
#endif
  return fma(product, loaded.scale, sum);
}
#endif
