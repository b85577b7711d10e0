// softmax(queries x keys * factor + bias) x values, with no scores in memory. A workgroup takes QUERIES queries of one
// head through its keys, KEYS at a time, and shrinks the sums so far whenever a query meets a higher score. PARTS
// invocations share the scores of a query. Its steps alternate between the softmax of some scores, and both products:
// of those weights and of the next keys. With PREFETCHES, memory is read a whole step early.

const int PARTS = THREADS / QUERIES, OWN_PACKS = KEYS / 8 / PARTS;
const int KEY_PACKS = KEY_DEPTH / 8, VALUE_PACKS = VALUE_DEPTH / 8, OWN_RESULTS = (VALUE_PACKS + PARTS - 1) / PARTS;

// Tables of rows, each from X_START in rows of X_WORDS. The queries come first, in rows like the keys'.
shared uvec4 staged[SHARED_WORDS];
// For even and odd steps: a bias that all queries share, and minus infinity past the last key.
shared float key_biases[2][KEYS];

// The query of this invocation, within the workgroup's, and its part of that query's packs.
uint query, part;
float[8] scores[OWN_PACKS];

float[8] floats_at(uint word) { return from_quads(uintBitsToFloat(staged[word]), uintBitsToFloat(staged[word + 1])); }

#if HAS_MATRICES
#include "attention_matrices.glsl"
#else
#include "attention_plain.glsl"
#endif

#if PREFETCHES
#include "attention_early.glsl"
#else
#include "attention_late.glsl"
#endif

// `highest` is the query's highest score so far, and `total` this part's sum of weights relative to it.
void weigh(int first_key, inout float highest, inout float total) {
  read_scores();
  float own_highest = highest;
  [[unroll]] for (int pack = 0; pack < OWN_PACKS; pack++) {
    EACH_LANE(8) {
      float bias = key_biases[uint(first_key) / KEYS % 2][own_key(pack, lane)];
      if (BIAS_BY_QUERY != 0) bias += bias_at(first_key, pack, lane);
      scores[pack][lane] = score_of(scores[pack][lane], factor_at(first_key, pack, lane), bias);
      own_highest = max(own_highest, scores[pack][lane]);
    }
  }
  const float raised = across_parts(own_highest, true), shrinking = exp(highest - raised);
  highest = raised;
  total *= shrinking;
  [[unroll]] for (int pack = 0; pack < OWN_PACKS; pack++) {
    float[8] weights;
    EACH_LANE(8) {
      weights[lane] = exp(scores[pack][lane] - raised);
      total += weights[lane];
    }
    put(WEIGHT_START + query * WEIGHT_WORDS, pack * PARTS + part, as_pack(weights));
  }
  shrink_sums(shrinking);
}

void compute(uint workgroup) {
  const uint head = workgroup / query_tiles;
  const int first_query = int(workgroup % query_tiles) * QUERIES;
  find_share();
  const int own_query = min(first_query + int(query), query_count - 1);
  fetch_keys(head, 0);
  fetch_values(head, 0);
  fetch_masks(head, own_query, 0);
  stage_queries(head, first_query);
  finish_keys(head, 0);
  fetch_keys(head, KEYS);
  clear_sums();
  barrier();
  take_queries();
  multiply_keys();

  float highest = -3.40282347e38, total = 0.0;
  [[dont_unroll]] for (int first_key = 0; first_key < key_count; first_key += KEYS) {
    barrier();
    finish_keys(head, first_key + KEYS);
    finish_values(head, first_key);
    fetch_keys(head, first_key + 2 * KEYS);
    fetch_values(head, first_key + KEYS);
    start_loads();
    weigh(first_key, highest, total);
    fetch_masks(head, own_query, first_key + KEYS);
    barrier();
    multiply_keys();
    multiply_values();
  }

  finish_sums();
  total = across_parts(total, false);
  // A query that is masked from every key has no weights at all.
  const float factor = total != 0.0 ? 1.0 / total : MASKED_IS_ZERO != 0 ? 0.0 : NOT_A_NUMBER;
  [[unroll]] for (uint own = 0; own < OWN_RESULTS; own++) {
    const uint pack = own * PARTS + part;
    if (pack < VALUE_PACKS && first_query + query < query_count) {
      float[8] result = summed(own);
      EACH_LANE(8) result[lane] *= factor;
      store_pack(head, first_query + int(query), int(pack) * 8, result);
    }
  }
}
