// softmax(queries x keys * factor + bias) x values, with the scores and their softmax in registers. A subgroup takes
// ROWS matrices of queries through the keys, KEYS at a time, and shrinks the sums so far whenever a query meets a
// higher score. Shared memory holds two sets of keys and values, and the next set is loaded during this one's products.

#include "fragments.glsl"

const int KEY_BLOCKS = (KEY_DEPTH + SIDE - 1) / SIDE, VALUE_BLOCKS = (VALUE_DEPTH + SIDE - 1) / SIDE;
const int BLOCK_PACKS = SIDE / 8, KEY_PACKS = KEY_BLOCKS * BLOCK_PACKS, VALUE_PACKS = VALUE_BLOCKS * BLOCK_PACKS;
const int SPANS = KEYS / SPAN, QUERIES = THREADS / SUBGROUP_SIZE * ROWS * SIDE;
const int KEY_FETCHES = (KEYS * KEY_PACKS + THREADS - 1) / THREADS;
const int VALUE_FETCHES = (KEYS * VALUE_PACKS + THREADS - 1) / THREADS;
const int QUERY_FETCHES = (QUERIES * KEY_PACKS + THREADS - 1) / THREADS;

// The queries pass through the place of the second set, and the results through that of the first.
const int VALUE_START = KEYS * KEY_WORDS, SET_WORDS = VALUE_START + KEYS * VALUE_WORDS;
shared uvec4 staged[SHARED_WORDS];

uvec4 next_keys[KEY_FETCHES], next_values[VALUE_FETCHES];
Pixels queries[ROWS][KEY_BLOCKS];
Sums sums[ROWS][VALUE_BLOCKS];
float highest[ROWS][LINES], totals[ROWS][LINES];

// The row, and the start in it, of the pack that this invocation fetches in a turn.
ivec2 fetched_place(uint turn, uint packs) {
  const uint item = turn * THREADS + gl_LocalInvocationID.x % THREADS;
  return ivec2(item / packs, item % packs * 8);
}

#define last_pack(depth) (((depth) - 1) / 8 * 8)
#define within_depth(halves, start, depth) ((depth) % SIDE == 0 ? halves : first_lanes(halves, (depth) - (start)))

// Rows past the end repeat the last, and get no weight.
void fetch_set(uint head, int first_key) {
  EACH(turn, KEY_FETCHES) {
    const ivec2 at = fetched_place(turn, KEY_PACKS);
    next_keys[turn] =
        load_key(head, min(first_key + min(at.x, KEYS - 1), key_count - 1), min(at.y, last_pack(KEY_DEPTH)))[0];
  }
  EACH(turn, VALUE_FETCHES) {
    const ivec2 at = fetched_place(turn, VALUE_PACKS);
    next_values[turn] =
        load_value(head, min(first_key + min(at.x, KEYS - 1), key_count - 1), min(at.y, last_pack(VALUE_DEPTH)))[0];
  }
}

// With the keys in this order, an invocation's scores are packs of neighbouring keys.
int row_of(int key) { return int(uint(key) / SPAN * SPAN) + column_of(int(uint(key) % SPAN)); }

void stage_set(int start) {
  EACH(turn, KEY_FETCHES) {
    const ivec2 at = fetched_place(turn, KEY_PACKS);
    if (at.x < KEYS)
      staged[start + row_of(at.x) * KEY_WORDS + at.y / 8] = within_depth(next_keys[turn], at.y, KEY_DEPTH);
  }
  EACH(turn, VALUE_FETCHES) {
    const ivec2 at = fetched_place(turn, VALUE_PACKS);
    if (at.x < KEYS) staged[start + VALUE_START + row_of(at.x) * VALUE_WORDS + at.y / 8] = next_values[turn];
  }
}

void stage_queries(uint head, int first_query) {
  EACH(turn, QUERY_FETCHES) {
    const ivec2 at = fetched_place(turn, KEY_PACKS);
    const uvec4 halves = load_query(head, min(first_query + at.x, query_count - 1), min(at.y, last_pack(KEY_DEPTH)))[0];
    if (at.x < QUERIES) staged[SET_WORDS + at.x * KEY_WORDS + at.y / 8] = within_depth(halves, at.y, KEY_DEPTH);
  }
}

// With ONLY_SCALES, the factor is one positive number and there is no bias, so the scores can be compared as they are.
#if ONLY_SCALES
#define weight_of(difference) exp2((difference) * (load_factor(0, 0, 0)[0] * 1.44269504))
#else
#define weight_of(difference) exp(difference)
#endif

void take_set(uint head, int first_query, int first_key, int start) {
  Sums scores[ROWS][SPANS][SPAN_MATRICES];
  EACH(tile, ROWS) EACH(span, SPANS) EACH(block, SPAN_MATRICES) scores[tile][span][block] = Sums(0.0);
  EACH(depth, KEY_BLOCKS) EACH(span, SPANS) EACH(block, SPAN_MATRICES) {
    Weights keys;
    coopMatLoad(keys, staged, start + (span * SPAN + block * SIDE) * KEY_WORDS + depth * BLOCK_PACKS, KEY_WORDS,
                BY_OUTPUTS);
    EACH(tile, ROWS) scores[tile][span][block] = multiply_add(queries[tile][depth], keys, scores[tile][span][block]);
  }

#if !ONLY_SCALES
  EACH(tile, ROWS) EACH(line, LINES) EACH(span, SPANS) {
    const int query = min(first_query + tile * SIDE + own_row(line), query_count - 1);
    const int key = min(first_key + span * SPAN + own_start(), (key_count - 1) & ~7);
    const float[8] factors = load_factor(head, query, key), biases = load_bias(head, query, key);
    EACH_LANE(8)
    ELEMENT(scores[tile][span], line, lane) =
        score_of(ELEMENT(scores[tile][span], line, lane), factors[lane], biases[lane]);
  }
#endif
  if (first_key + KEYS > key_count) {
    EACH(tile, ROWS) EACH(line, LINES) EACH(span, SPANS) EACH_LANE(8) {
      if (span * SPAN + lane >= key_count - first_key - own_start())
        ELEMENT(scores[tile][span], line, lane) = -INFINITE;
    }
  }

  Pixels shares[ROWS][SPANS][SPAN_MATRICES];
  EACH(tile, ROWS) EACH(line, LINES) {
    float raised = highest[tile][line];
    EACH(span, SPANS) EACH_LANE(8) raised = max(raised, ELEMENT(scores[tile][span], line, lane));
    raised = across_row(raised, true);
    const float shrinking = weight_of(highest[tile][line] - raised);
    highest[tile][line] = raised;
    totals[tile][line] *= shrinking;
    EACH(block, VALUE_BLOCKS) EACH_LANE(PLACES) sums[tile][block][line * PLACES + lane] *= shrinking;
    EACH(span, SPANS) EACH_LANE(8) {
      const float weight = weight_of(ELEMENT(scores[tile][span], line, lane) - raised);
      ELEMENT(shares[tile][span], line, lane) = float16_t(weight);
      totals[tile][line] += weight;
    }
  }

  EACH(span, SPANS) EACH(block, SPAN_MATRICES) EACH(depth, VALUE_BLOCKS) {
    Weights values;
    coopMatLoad(values, staged, start + VALUE_START + (span * SPAN + block * SIDE) * VALUE_WORDS + depth * BLOCK_PACKS,
                VALUE_WORDS, BY_PIXELS);
    EACH(tile, ROWS) sums[tile][depth] = multiply_add(shares[tile][span][block], values, sums[tile][depth]);
  }
}

void store_results(uint head, int first_query) {
  const int place = own_subgroup() * SIDE * SPILL_ROW_WORDS;
  const int row = int(gl_SubgroupInvocationID % SUBGROUP_SIZE / BLOCK_PACKS),
            pack = int(gl_SubgroupInvocationID % BLOCK_PACKS);
  EACH(tile, ROWS) {
    EACH(line, LINES) {
      // A query that is masked from every key has no weights at all.
      const float total = across_row(totals[tile][line], false);
      const float factor = total != 0.0 ? 1.0 / total : MASKED_IS_ZERO != 0 ? 0.0 : NOT_A_NUMBER;
      EACH(block, VALUE_BLOCKS) EACH_LANE(PLACES) sums[tile][block][line * PLACES + lane] *= factor;
    }
    EACH(block, VALUE_BLOCKS) {
      shared_subgroup_barrier();
      coopMatStore(sums[tile][block], staged, place, SPILL_ROW_WORDS, BY_PIXELS);
      shared_subgroup_barrier();
      const int query = first_query + tile * SIDE + row, start = block * SIDE + pack * 8,
                word = place + row * SPILL_ROW_WORDS + 2 * pack;
      if (query < query_count && start < VALUE_DEPTH) {
        store_pack(head, query, start, from_quads(uintBitsToFloat(staged[word]), uintBitsToFloat(staged[word + 1])));
      }
    }
  }
}

void compute(uint workgroup) {
  const uint head = workgroup / query_tiles;
  const int first_query = int(workgroup % query_tiles) * QUERIES, own_query = own_subgroup() * ROWS * SIDE;
  fetch_set(head, 0);
  stage_queries(head, first_query);
  stage_set(0);
  if (KEYS < key_count) fetch_set(head, KEYS);
  barrier();
  EACH(tile, ROWS) {
    EACH(depth, KEY_BLOCKS) {
      coopMatLoad(queries[tile][depth], staged, SET_WORDS + (own_query + tile * SIDE) * KEY_WORDS + depth * BLOCK_PACKS,
                  KEY_WORDS, BY_PIXELS);
    }
    EACH(block, VALUE_BLOCKS) sums[tile][block] = Sums(0.0);
    EACH(line, LINES) {
      highest[tile][line] = -3.40282347e38;
      totals[tile][line] = 0.0;
    }
  }
  if (KEYS < key_count) barrier();

  int start = 0;
  [[dont_unroll]] for (int first_key = 0; first_key < key_count; first_key += KEYS) {
    take_set(head, first_query + own_query, first_key, start);
    start = SET_WORDS - start;
    if (first_key + KEYS < key_count) stage_set(start);
    if (first_key + 2 * KEYS < key_count) fetch_set(head, first_key + 2 * KEYS);
    barrier();
  }
  store_results(head, first_query + own_query);
}
