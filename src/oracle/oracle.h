// convspec's data and its comparison of one element, for the host and for kernels alike.
// Each structure and function mirrors the one of its name in convspec's Rust, bit for bit.

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

// `unfused` gives a product that no compiler may fuse into a sum, so that all devices round alike.
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#define APART __noinline__
ANYWHERE inline double unfused(double a, double b) { return __dmul_rn(a, b); }
#else
#include <math.h>
#define APART
#define UNROLL
ANYWHERE inline double unfused(double a, double b) {
  volatile double product = a * b;
  return product;
}
#endif

typedef unsigned long long u64;
typedef unsigned int u32;

// A 64-bit division costs several times as much as a 32-bit one.
ANYWHERE inline u64 quotient(u64 a, u64 b) { return (a | b) >> 32 ? a / b : (u32)a / (u32)b; }

ANYWHERE inline u64 modulo(u64 a, u64 b) {
  return a < b ? a : a - b < b ? a - b : a - quotient(a, b) * b;
}

// Takes the last digit off a mixed-radix number.
ANYWHERE inline u64 take_digit(u64& number, u64 radix) {
  if (radix == 1) return 0;
  u64 rest = quotient(number, radix), digit = number - rest * radix;
  number = rest;
  return digit;
}

// SplitMix64.
ANYWHERE inline u64 mix(u64 key, u64 counter) {
  u64 bits = key + (counter + 1) * 0x9E3779B97F4A7C15ull;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ull;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBull;
  return bits ^ bits >> 31;
}

// Where thin data has its non-zeros. The axes that are summed over are walked along their diagonal.
// Each channel of the result (a lane) takes its own window of that walk, and the two corners.
struct Walk {
  u64 shape[5], lane_axis, lanes, first[4], count[4], longest, window, start, parts, part;
};

ANYWHERE inline bool holds(const Walk& walk, u64 index) {
  u64 at[5];
  UNROLL
  for (int axis = 4; axis >= 0; axis--) at[axis] = take_digit(index, walk.shape[axis]);
  u64 lane = modulo(walk.lane_axis ? at[1] : at[0], walk.lanes);
  u64 reduced[4] = {modulo(walk.lane_axis ? at[0] : at[1], walk.count[0]), at[2], at[3], at[4]};

  u64 along = 0, steps = 0;
  bool is_first = true, is_last = true;
  UNROLL
  for (int axis = 0; axis < 4; axis++) {
    reduced[axis] -= walk.first[axis];
    if (reduced[axis] >= walk.count[axis]) return false;
    is_first &= reduced[axis] == 0;
    is_last &= reduced[axis] == walk.count[axis] - 1;
    if ((u64)axis == walk.longest) along = reduced[axis], steps = walk.count[axis];
  }
  u64 step = along;
  UNROLL
  for (int axis = 0; axis < 4; axis++) {
    u64 size = walk.count[axis];
    if ((u64)axis == walk.longest || size == 1) continue;
    step += modulo(reduced[axis] + size - modulo(along, size), size) * steps;
    steps *= size;
  }
  u64 window_start = modulo(walk.start + modulo(lane * walk.window, steps), steps);
  u64 place = modulo(step + steps - window_start, steps);
  if (place >= walk.window) {
    if (!is_first && !is_last) return false;
    place = walk.window + !is_first;
  }
  return modulo(place, walk.parts) == walk.part;
}

struct Pattern {
  u64 key;
  enum : u64 { INTEGERS, THIN, REAL, DISTINCT, POINTS } kind;
  union {
    struct {
      u32 amplitude;
      double scale;
    } integers;  // DISTINCT too
    Walk walk;
    struct {
      double low, width;
    } real;
    struct {
      u64 at[6];
      double values[6], elsewhere;
    } points;
  };
};

ANYWHERE inline double integer_of(const Pattern& pattern, u64 index) {
  u64 bits = mix(pattern.key, index);
  int magnitude = 1 + (int)((bits >> 32) * pattern.integers.amplitude >> 32);
  return (bits & 1 ? -magnitude : magnitude) * pattern.integers.scale;
}

ANYWHERE inline double real_of(const Pattern& pattern, u64 index) {
  return pattern.real.low +
         unfused((double)(mix(pattern.key, index) >> 11) * 0x1p-53, pattern.real.width);
}

ANYWHERE inline double point_of(const Pattern& pattern, u64 index) {
  double value = pattern.points.elsewhere;
  UNROLL for (int point = 0; point < 6; point++) {
    if (pattern.points.at[point] == index) value = pattern.points.values[point];
  }
  return value;
}

// The element at a row-major logical index, before it is rounded to the tensor's type.
ANYWHERE inline double value_of(const Pattern& pattern, u64 index) {
  if (pattern.kind == Pattern::THIN)
    return !holds(pattern.walk, index) ? 0.0 : mix(pattern.key, index) & 1 ? -1.0 : 1.0;
  if (pattern.kind == Pattern::POINTS) return point_of(pattern, index);
  return pattern.kind == Pattern::REAL ? real_of(pattern, index) : integer_of(pattern, index);
}

// The same for a bias or a scale, which alone can be DISTINCT: each integer once in every block.
ANYWHERE inline double channel_value_of(const Pattern& pattern, u64 channel) {
  if (pattern.kind != Pattern::DISTINCT) return value_of(pattern, channel);
  int most = (int)pattern.integers.amplitude;
  int turn = (int)modulo((mix(pattern.key, quotient(channel, 2 * most)) >> 32) + channel, 2 * most);
  return (turn - most + (turn >= most)) * pattern.integers.scale;
}

// The activation of a fused case, and how far from it a correct engine may be.
struct Epilogue {
  enum Function : u64 { NONE, RELU, RELU6, LEAKY_RELU, ELU, SIGMOID, TANH, GELU, SILU } function;
  double slope, relative, approximation;
};

// On extreme data: the result's largest finite value, and the range of elements in other images.
struct Propagation {
  double largest;
  u64 clean[2];
};

// How near to alpha * reference + beta * prior, saturated, an element must be.
struct Tolerance {
  double alpha, beta, lowest, highest, relative, absolute, unit, resolution, allowance, least_miss;
  Epilogue epilogue;
  Propagation propagation;
};

// The part of a tally that one thread can keep by itself.
template <typename Count>
struct Counts {
  Count compared, misses, non_finite, fractional, blind, sharp, customary_misses;
  double largest_error, largest_reference;
};

// Measures one element, gives what was expected of it, and says if it is a miss. The caller counts
// the misses.
template <typename Count>
ANYWHERE inline bool measure(const Tolerance& tolerance, double reference, double prior,
                             double actual, Counts<Count>& counts, double& expected) {
  double product = unfused(tolerance.alpha, reference), carried = unfused(tolerance.beta, prior);
  expected = fmin(fmax(product + carried, tolerance.lowest), tolerance.highest);
  counts.compared++;
  counts.largest_reference = fmax(counts.largest_reference, fabs(reference));
  if (!isfinite(actual)) {
    counts.non_finite++, counts.customary_misses++;
    return true;
  }
  double slack = unfused(tolerance.relative, fabs(product) + fabs(carried)) + tolerance.absolute;
  double error = fabs(actual - expected);
  counts.largest_error = fmax(counts.largest_error, error - slack);
  counts.customary_misses += error > 0.01 + unfused(0.01, fabs(expected));
  if (slack >= tolerance.resolution || expected != product + carried) {
    counts.blind++;
  } else {
    counts.sharp += fabs(product) >= tolerance.unit || tolerance.alpha == 0;
    if (error > slack && isfinite(tolerance.allowance)) {
      counts.fractional +=
          fabs(error - unfused(rint(error / tolerance.unit), tolerance.unit)) > slack;
    }
  }
  return error - slack > tolerance.allowance && error >= tolerance.least_miss;
}

// What one element of a fused result is made of. An absent scale is 1, and z or a bias 0.
struct Terms {
  double reference, scale, z, bias;
};

// Inlined at each of its uses, this would take the compiler seconds.
ANYWHERE APART inline double smoothly(Epilogue::Function function, double x) {
  switch (function) {
    case Epilogue::ELU: return x < 0 ? expm1(x) : x;
    case Epilogue::SIGMOID: return 1 / (1 + exp(-x));
    case Epilogue::TANH: return tanh(x);
    case Epilogue::GELU: return unfused(0.5 * x, erfc(-x * 0.70710678118654752440));
    default: return x / (1 + exp(-x));
  }
}

ANYWHERE inline double activate(const Epilogue& epilogue, double x) {
  switch (epilogue.function) {
    case Epilogue::NONE: return x;
    case Epilogue::RELU: return x < 0 ? 0.0 : x;
    case Epilogue::RELU6: return x < 0 ? 0.0 : fmin(x, 6.0);
    case Epilogue::LEAKY_RELU: return x < 0 ? unfused(epilogue.slope, x) : x;
    default: return smoothly(epilogue.function, x);
  }
}

ANYWHERE inline double stored(const Tolerance& tolerance, double value) {
  return fmin(fmax(activate(tolerance.epilogue, value), tolerance.lowest), tolerance.highest);
}

ANYWHERE inline double own_error(const Epilogue& epilogue, double value, double activated) {
  if (activated == value && epilogue.function <= Epilogue::ELU) return 0;
  return unfused(epilogue.relative, fabs(activated)) +
         unfused(epilogue.approximation, fmax(fabs(value), 1.0));
}

// As `measure`, for activation(alpha * reference * scale + beta * z + bias). An element is right if
// the activation gives it for some argument that would be right.
template <typename Count>
ANYWHERE inline bool measure_fused(const Tolerance& tolerance, const Terms& terms, double actual,
                                   Counts<Count>& counts, double& expected) {
  const Epilogue& epilogue = tolerance.epilogue;
  double product = unfused(unfused(tolerance.alpha, terms.reference), terms.scale);
  double carried = unfused(tolerance.beta, terms.z), argument = product + carried + terms.bias;
  expected = stored(tolerance, argument);
  counts.compared++;
  counts.largest_reference = fmax(counts.largest_reference, fabs(terms.reference));
  if (!isfinite(actual)) {
    counts.non_finite++, counts.customary_misses++;
    return true;
  }
  double scale = fabs(terms.scale);
  double rounding = unfused(tolerance.relative, fabs(product) + fabs(carried) + fabs(terms.bias));
  double leeway = fmax(rounding, unfused(tolerance.least_miss, scale));
  double below = fabs(stored(tolerance, argument - leeway) - expected);
  double above = fabs(stored(tolerance, argument + leeway) - expected);
  double own = own_error(epilogue, argument, expected) + tolerance.absolute;
  double error = fabs(actual - expected), excess = error - (fmax(below, above) + own);
  counts.largest_error = fmax(counts.largest_error, excess);
  counts.customary_misses += error > 0.01 + unfused(0.01, fabs(expected));

  // The data also runs negated, so an element is as sharp as it is on the positive side.
  double unit = unfused(tolerance.unit, scale), positive = fabs(argument),
         there = stored(tolerance, positive);
  double step = stored(tolerance, positive + unit) - there;
  double hidden = 4 * own_error(epilogue, positive, there) + tolerance.absolute;
  if (rounding >= unfused(tolerance.resolution, scale) || step <= hidden) {
    counts.blind++;
  } else {
    bool shows = argument > 0 || epilogue.function == Epilogue::NONE;
    counts.sharp += shows && (fabs(product) >= unit || tolerance.alpha == 0);
    if (error > rounding + own && isfinite(tolerance.allowance)) {
      counts.fractional += fabs(error - unfused(rint(error / unit), unit)) > rounding + own;
    }
  }
  return excess > tolerance.allowance;
}

// As `measure`, on NaN, infinities and overflow. Where the reference has one the result must, or be
// its activation's limit, and no other image may change.
template <typename Count>
ANYWHERE inline bool measure_extreme(const Tolerance& tolerance, u64 index, double reference,
                                     double actual, Counts<Count>& counts, double& expected) {
  const Propagation& rules = tolerance.propagation;
  const double argument = tolerance.alpha * reference;
  const double slack = tolerance.epilogue.function == Epilogue::NONE ? 0 : 1.0 / 64;
  const bool is_ordinary = fabs(argument) <= rules.largest;
  expected = activate(tolerance.epilogue, is_ordinary ? argument : copysign(1e300, argument));
  counts.compared++;
  if (is_ordinary) {
    counts.non_finite += !isfinite(actual);
    counts.blind += reference != 0 && actual == 0;
    return index >= rules.clean[0] && index < rules.clean[1] && !(fabs(actual - expected) <= slack);
  }
  counts.sharp++;
  if (argument != argument || fabs(expected) > 1e100) {
    expected = argument != argument ? argument : expected * 1e300;
    return isfinite(actual);
  }
  return fabs(actual - expected) > slack;
}
