// Attention that never stores its scores, after Dao, Fu, Ermon, Rudra and Re's FlashAttention (2022).
//
// Maths      The queries come scaled by log2(e) / sqrt(head size), so a score s = q.k has the weight p = 2^(s - L).
//            L is log2 of the sum of 2^s over the query's keys, and the output is o = sum of p v.
//            With ds = p (do.v - do.o), the gradients are dq = sum of ds k, dk = sum of ds q, and dv = sum of p do.
// Lanes      A lane owns one position of one head, and adds up that position's sums over the other positions.
// Hops       Forward, hop h takes every query through span h of the keys. Backward, it joins each span u of the keys
//            with span (u + h) % spans of the queries, so that no two spans add to the same sum.
// Invariant  Each sum is one chain of fma, in the order of the channels or of the other positions. The weight of a
//            position that is hidden is 0, which changes no bit, so a kernel may add it or skip it.

// A query's largest score starts so far above that of a masked position that the weight of the latter is always 0.
#define HIDDEN_SCORE (-0x1p127F)
#define LEAST_SCORE (-0x1p126F)

// Where one head of one sample begins in each array.
typedef struct {
  uint queries;  // in the array of queries, keys and values, and in that of their gradients
  uint keys;
  uint values;
  uint outputs;
  uint statistics;
} Head;

static inline Head head_at(uint number, Attention args) {
  const uint sample = quotient(number, args.heads);
  const uint first = rest_of(number, args.heads) * args.pitch;
  const uint third = args.heads.value * args.head_size * args.pitch;
  const uint queries = sample * args.operands_stride + first * args.head_size;
  const Head head = {queries, queries + third, queries + 2 * third,
                     sample * args.outputs_stride + first * args.head_size, sample * args.statistics_stride + first};
  return head;
}

// The other positions that the causal mask leaves visible to each own position: `count` of them, from `first` on.
typedef struct {
  Word first;
  Word count;
} Visible;

static inline Visible visible_from(uint own, bool owns_keys, Attention args) {
  const Word owns = count_from(own);
  const Word first = args.is_causal != 0 && owns_keys ? owns : splat_word(0);
  const Word end = args.is_causal != 0 && !owns_keys ? owns + 1U : splat_word(args.positions);
  const Visible visible = {first, owns < splat_word(args.positions) ? end - first : splat_word(0)};
  return visible;
}

static inline Real masked(Real score, uint other, Visible visible) {
  return splat_word(other) - visible.first < visible.count ? score : splat(HIDDEN_SCORE);
}

typedef struct {
  uint first;
  uint end;
} Span;

static inline Span span_at(uint number, Attention args) {
  const Span span = {number * kAttentionSpan, min((number + 1) * kAttentionSpan, args.positions)};
  return span;
}

// The span that an own position meets in this hop of the backward pass.
static inline Span span_met(uint own, bool owns_keys, Attention args) {
  return span_at((own / kAttentionSpan + (owns_keys ? args.hop : args.spans - args.hop)) % args.spans, args);
}

// The part of a span that `count` own positions can see. It begins at a multiple of `unit`.
static inline Span visible_part(Span span, uint own, uint count, uint unit, bool owns_keys, Attention args) {
  if (args.is_causal != 0 && owns_keys) span.first = max(span.first, own / unit * unit);
  if (args.is_causal != 0 && !owns_keys) span.end = min(span.end, own + count);
  return span;
}

// The online softmax: when a block raises a query's largest score, its sums so far are rescaled.
static inline Real shrunk(Real sum, Real factor) { return times(floored(sum), factor); }

// A query that is padding sees nothing, and takes 1 for its total.
static inline Real final_total(Real total, uint own, Attention args) {
  return count_from(own) < splat_word(args.positions) ? total : splat(1);
}

static inline Real log_total(Real largest, Real total) { return fma(logarithm(total), splat(1.44269504F), largest); }

// ds = p (do.v - do.o). It is 0 where the weight p is, even if the product do.v has overflowed.
static inline Real score_gradient(Real weight, Real product, Real output_product) {
  return weight > 0.0F ? times(weight, floored(product - output_product)) : splat(0);
}

#ifndef HEAD_ROWS     // attention_tiled.cl needs only the above
enum { kStrip = 8 };  // a strip is so many other positions, whose sums stay in registers

// Unrolled by hand, because Mesa's CPU device would not, and allows a work-item only 65,535 iterations in all.
#define FOR_EACH_OF_STRIP(action) action(0) action(1) action(2) action(3) action(4) action(5) action(6) action(7)
#define ADD_TO_OWN_SUM(i) sums[i] = fma(splat(others[i]), value, sums[i]);
#define ADD_TO_ONE_SUM(i) sum = fma(splat(others[i]), weights[i], sum);

// sums[i] = the sum over the head's channels of own * others[i]
static inline void multiply_strip(Attention args, global const float* own, global const float* others, Real* out) {
  Real sums[kStrip] = {splat(0)};
  for (uint channel = 0; channel < args.head_size; ++channel, own += args.pitch, others += args.pitch) {
    const Real value = load(own, 0);
    FOR_EACH_OF_STRIP(ADD_TO_OWN_SUM)
  }
  UNROLLED
  for (uint i = 0; i < kStrip; ++i) out[i] = sums[i];
}

// In each channel, adds weights[i] * others[i] to the own position's sum.
static inline void add_strip(Attention args, const Real* strip, global const float* others, global float* sums) {
  Real weights[kStrip];
  UNROLLED
  for (uint i = 0; i < kStrip; ++i) weights[i] = strip[i];
  for (uint channel = 0; channel < args.head_size; ++channel, sums += args.pitch, others += args.pitch) {
    Real sum = load(sums, 0);
    FOR_EACH_OF_STRIP(ADD_TO_ONE_SUM)
    store(sum, sums, 0);
  }
}

static inline void begin_sums(Attention args, global float* sums) {
  if (args.hop != 0) return;
  for (uint channel = 0; channel < args.head_size; ++channel) store(splat(0), sums, channel * args.pitch);
}

static inline void scale_sums(Attention args, Real factor, global float* sums, global Status* status) {
  for (uint channel = 0; channel < args.head_size; ++channel)
    store(checked_and_floored(shrunk(load(sums, channel * args.pitch), factor), status), sums, channel * args.pitch);
}

// Between hops, `largests` and `totals` hold each query's running softmax. After the last, `largests` holds L.
VECTOR_KERNEL void attend(Launch launch, Attention args, global Status* status, global const float* operands,
                          global float* largests, global float* totals, global float* outputs) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Head head = head_at(quotient(at, args.places), args);
  const uint own = args.is_window * status->pass.position + rest_of(at, args.places);
  const Visible visible = visible_from(own, false, args);
  global float* sums = outputs + head.outputs + own;
  Real largest = args.hop == 0 ? splat(LEAST_SCORE) : load(largests, head.statistics + own);
  Real total = args.hop == 0 ? splat(0) : load(totals, head.statistics + own);
  begin_sums(args, sums);
  const Span keys = visible_part(span_at(args.hop, args), own, LANES, 1, false, args);
  for (uint block = keys.first; block < keys.end; block += kAttentionBlock) {
    const uint count = min(keys.end, block + kAttentionBlock) - block;
    Real scores[kAttentionBlock];
    const Real before = largest;
    for (uint first = 0; first < count; first += kStrip) {
      multiply_strip(args, operands + head.queries + own, operands + head.keys + block + first, scores + first);
      UNROLLED
      for (uint i = 0; i < kStrip; ++i) {
        scores[first + i] = masked(scores[first + i], block + first + i, visible);
        largest = larger(largest, scores[first + i]);
      }
    }
    largest = floored(largest);
    const Real factor = power_of_two(before - largest);
    total = shrunk(total, factor);
    if (block != 0) scale_sums(args, factor, sums, status);
    for (uint first = 0; first < count; first += kStrip) {
      UNROLLED
      for (uint i = 0; i < kStrip; ++i) {
        scores[first + i] = power_of_two(scores[first + i] - largest);
        total += scores[first + i];
      }
      add_strip(args, scores + first, operands + head.values + block + first, sums);
    }
  }
  const bool is_last = args.hop + 1 == args.spans;
  if (is_last) total = final_total(total, own, args);
  scale_sums(args, is_last ? reciprocal(total) : splat(1), sums, status);
  store(checked_and_floored(is_last ? log_total(largest, total) : largest, status), largests, head.statistics + own);
  store(total, totals, head.statistics + own);
}

static inline Real of_queries(global const float* statistics, uint own, uint other, bool owns_keys) {
  return owns_keys ? splat(statistics[other]) : load(statistics, own);
}

// The first half of the lanes own queries, and make dq. The others own keys, and make dk and dv.
VECTOR_KERNEL void attend_backward(Launch launch, Attention args, global Status* status, global const float* operands,
                                   global const float* log_totals, global const float* output_products,
                                   global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const bool owns_keys = quotient(at, args.places) >= args.all_heads;
  const Head head = head_at(quotient(at, args.places) % args.all_heads, args);
  const uint own = rest_of(at, args.places);
  const Visible visible = visible_from(own, owns_keys, args);
  const uint own_scored = (owns_keys ? head.keys : head.queries) + own;
  global const float* others = operands + (owns_keys ? head.queries : head.keys);
  global const float* values = operands + head.values;
  global const float* of_outputs = gradient + head.outputs;
  begin_sums(args, out + own_scored);
  if (owns_keys) begin_sums(args, out + head.values + own);
  const Span span = visible_part(span_met(own, owns_keys, args), own, LANES, kStrip, owns_keys, args);
  for (uint first = span.first; first < span.end; first += kStrip) {
    if (!owns_keys && first % kAttentionBlock == 0 && first != span.first)
      scale_sums(args, splat(1), out + own_scored, status);
    Real weights[kStrip];
    Real slopes[kStrip];
    multiply_strip(args, operands + own_scored, others + first, weights);
    multiply_strip(args, (owns_keys ? values : of_outputs) + own, (owns_keys ? of_outputs : values) + first, slopes);
    UNROLLED
    for (uint i = 0; i < kStrip; ++i) {
      const Real score = masked(weights[i], first + i, visible);
      weights[i] = power_of_two(score - of_queries(log_totals + head.statistics, own, first + i, owns_keys));
      slopes[i] = score_gradient(weights[i], slopes[i],
                                 of_queries(output_products + head.statistics, own, first + i, owns_keys));
    }
    add_strip(args, slopes, others + first, out + own_scored);
    if (owns_keys) add_strip(args, weights, of_outputs + first, out + head.values + own);
  }
  scale_sums(args, splat(1), out + own_scored, status);
  if (owns_keys) scale_sums(args, splat(1), out + head.values + own, status);
}

// do.o, the product of the output and its gradient, for each head and place. It takes either layout.
VECTOR_KERNEL void head_products(Launch launch, HeadProducts args, global Status* status, global const float* outputs,
                                 global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint first = quotient(at, args.places) * args.head_size * args.places.value + rest_of(at, args.places);
  Real sum = splat(0);
  UNROLLED_BY_8
  for (uint channel = 0; channel < args.head_size; ++channel) {
    const uint index = first + channel * args.places.value;
    sum = fma(load(gradient, index), load(outputs, index), sum);
  }
  store(checked_and_floored(sum, status), out, at);
}
#endif
