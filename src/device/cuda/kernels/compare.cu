// Comparing a result with its reference, and checking the guards.

struct Tally {
  u64 compared, misses, non_finite, fractional, blind, sharp, customary_misses, digest, strays[5];
  // The bits of two doubles that are not negative, and so are ordered as their bits are.
  u64 largest_error, largest_reference;
  u64 not_first, not_lowest[5], highest[5];
  double watched[2];
};

struct Compare {
  Frame frame;
  Bands bands;
  Tolerance tolerance;
  // BYTE where there is none.
  Content prior;
  u64 shape[5], rank;
  u64 reference, reference_type, first_element, elements;
  u64 guarded, from, watch;
  // How many runs apart two neighbours in the reference lie in the frame.
  u64 runs_apart;
  Tally* tally;
};

// Here `prior` is z. The scale and the bias too are BYTE where there is none.
struct CompareFused {
  Compare plain;
  Content scale, bias;
  u64 channel_type, in_channel;
};

// An element as a tensor of this type holds it.
__device__ inline double held(const Content& content, int type, u64 channel, double absent) {
  if (content.kind != Content::DATA) return absent;
  return decode<double>(type, encode(type, channel_value_of(content.pattern, channel)));
}

// Each of these gathers one figure from all threads of a warp into the block's tally.
template <typename T>
__device__ inline void gather_sum(u64& total, T value) {
  if (!__any_sync(~0u, value != 0)) return;
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) atomicAdd(&total, (u64)value);
}

__device__ inline void gather_largest(u64& largest, double value) {
  if (!__any_sync(~0u, value > 0)) return;
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmax(value, __shfl_down_sync(~0u, value, distance));
  }
  if (threadIdx.x % 32 == 0) atomicMax(&largest, (u64)__double_as_longlong(value));
}

// Most misses lie inside the box so far, and then cost no atomic operation.
__device__ inline void raise_to(u64& largest, u64 value) {
  if (value > *(volatile u64*)&largest) atomicMax(&largest, value);
}

__device__ inline void locate_miss(const Compare& job, u64 index, Tally& tally) {
  raise_to(tally.not_first, ~index);
#pragma unroll
  for (int axis = 4; axis >= 0; axis--) {
    if (axis >= job.rank) continue;
    u64 at = take_digit(index, job.shape[axis]);
    raise_to(tally.not_lowest[axis], ~at);
    raise_to(tally.highest[axis], at);
  }
}

__device__ inline double reference_at(const Compare& job, u64 index) {
  index -= job.first_element;
  return job.reference_type == F64 ? ((const double*)job.reference)[index]
                                   : ((const float*)job.reference)[index];
}

// Elements of 2 or 4 bytes, in one load.
__device__ inline void load_four(int size, u64 address, u32 (&bits)[4]) {
  if (size == 2) {
    const ushort4 all = *(const ushort4*)address;
    bits[0] = all.x, bits[1] = all.y, bits[2] = all.z, bits[3] = all.w;
  } else {
    const uint4 all = *(const uint4*)address;
    bits[0] = all.x, bits[1] = all.y, bits[2] = all.z, bits[3] = all.w;
  }
}

// Elements whose loads are in flight together.
constexpr int AT_ONCE = 4;

// With EVENLY, the runs that hold one row's elements and have no prior take a shorter way.
template <bool EVENLY, typename Measure>
__device__ __forceinline__ void compare_with(const Compare& job, Measure is_miss) {
  // A tally is so many sums, then so many maxima.
  constexpr int SUMS = 13, MAXIMA = 13;
  __shared__ Tally block;
  if (threadIdx.x < SUMS + MAXIMA) ((u64*)&block)[threadIdx.x] = 0;
  __syncthreads();

  const Frame& frame = job.frame;
  const int type = (int)frame.type, size = size_of(type);
  Counts<u32> counts = {};
  u64 digest = 0;

  const int in_run = RUN / size;
  const u64 runs = frame.slots / in_run, in_patch = 32 * job.runs_apart;
  const bool may_be_even =
      EVENLY && (size == 2 || size == 4) && job.prior.kind != Content::DATA && job.watch == ~0ull;
  for (u64 turn = thread_number(); turn < runs + in_patch; turn += thread_count()) {
    // A warp's threads take runs whose references lie side by side.
    const u64 within = modulo(turn, in_patch);
    const u64 first = (turn - within + within % 32 * job.runs_apart + within / 32) * in_run;
    if (first >= frame.slots) continue;
    Cursor cursor;
    if (may_be_even && cursor.is_even(frame, first, in_run)) {
      const u64 last = cursor.index + (in_run - 1) * frame.step;
      if (last < job.first_element || cursor.index >= job.first_element + job.elements) continue;
      if (cursor.index >= job.first_element && last < job.first_element + job.elements) {
        u32 missed = 0;
#pragma unroll 1
        for (int start = 0; start < in_run; start += AT_ONCE) {
          const u64 index = cursor.index + start * frame.step;
          u32 bits[AT_ONCE];
          double references[AT_ONCE], expected;
          load_four(size, frame.address + (first + start) * size, bits);
#pragma unroll
          for (int at = 0; at < AT_ONCE; at++)
            references[at] = reference_at(job, index + at * frame.step);
#pragma unroll
          for (int at = 0; at < AT_ONCE; at++) {
            const u64 own = index + at * frame.step;
            digest += mix(bits[at], own);
            missed |=
                is_miss(own, references[at], 0.0, decode<double>(type, bits[at]), counts, expected)
                << (start + at);
          }
        }
        for (u64 index = cursor.index; missed; missed >>= 1, index += frame.step) {
          if (missed & 1 && index >= job.from) counts.misses++, locate_miss(job, index, block);
        }
        continue;
      }
    }
    cursor = {};
#pragma unroll 1
    for (u64 slot = first; slot < first + in_run; slot++) {
      const u64 bits = load_bits(size, frame.address, slot);
      if (!cursor.move_to(frame, slot)) {
        if (job.guarded && (bits ^ noise(frame.address + slot * size)) << (64 - 8 * size)) {
          atomicAdd(&block.strays[(slot >= frame.first) + (slot >= frame.first + frame.span)],
                    1ull);
        }
        continue;
      }
      const u64 index = cursor.index, in_slab = index - job.first_element;
      if (in_slab >= job.elements) continue;

      double reference = reference_at(job, index);
      double prior = job.prior.kind != Content::DATA
                         ? 0.0
                         : decode<double>(type, encode(type, value_of(job.prior.pattern, index)));
      double actual = decode<double>(type, bits), expected;
      digest += mix(bits, index);
      if (is_miss(index, reference, prior, actual, counts, expected) && index >= job.from) {
        counts.misses++;
        locate_miss(job, index, block);
      }
      if (index == job.watch) job.tally->watched[0] = expected, job.tally->watched[1] = actual;
    }
  }

  for (u64 byte = thread_number(); byte < job.bands.len; byte += thread_count()) {
    u64 before = job.bands.before + byte, after = job.bands.after + byte;
    if (load_bits(1, before, 0) != (noise(before) & 0xFF)) atomicAdd(&block.strays[3], 1ull);
    if (load_bits(1, after, 0) != (noise(after) & 0xFF)) atomicAdd(&block.strays[4], 1ull);
  }

  gather_sum(block.compared, counts.compared);
  gather_sum(block.misses, counts.misses);
  gather_sum(block.non_finite, counts.non_finite);
  gather_sum(block.fractional, counts.fractional);
  gather_sum(block.blind, counts.blind);
  gather_sum(block.sharp, counts.sharp);
  gather_sum(block.customary_misses, counts.customary_misses);
  gather_sum(block.digest, digest);
  gather_largest(block.largest_error, counts.largest_error);
  gather_largest(block.largest_reference, counts.largest_reference);
  __syncthreads();

  if (threadIdx.x < SUMS + MAXIMA) {
    u64 value = ((u64*)&block)[threadIdx.x], *total = (u64*)job.tally + threadIdx.x;
    if (value != 0) threadIdx.x < SUMS ? atomicAdd(total, value) : atomicMax(total, value);
  }
}

__device__ inline void compare_plain(const Compare& job) {
  compare_with<true>(job, [&](u64, double reference, double prior, double actual,
                              Counts<u32>& counts, double& expected) {
    return measure(job.tolerance, reference, prior, actual, counts, expected);
  });
}

__device__ inline void compare_steps(const CompareFused& job) {
  compare_with<false>(job.plain, [&](u64 index, double reference, double z, double actual,
                                     Counts<u32>& counts, double& expected) {
    const u64 channel = modulo(quotient(index, job.in_channel), job.plain.shape[1]);
    const int type = (int)job.channel_type;
    const Terms terms = {reference, held(job.scale, type, channel, 1), z,
                         held(job.bias, type, channel, 0)};
    return measure_fused(job.plain.tolerance, terms, actual, counts, expected);
  });
}

__device__ inline void compare_extremes(const Compare& job) {
  compare_with<true>(job, [&](u64 index, double reference, double, double actual,
                              Counts<u32>& counts, double& expected) {
    // Nearly all are zeros.
    if (reference == 0 && actual == 0 && job.tolerance.epilogue.function <= Epilogue::ELU)
      return counts.compared++, expected = 0, false;
    return measure_extreme(job.tolerance, index, reference, actual, counts, expected);
  });
}

struct Digest {
  const u64* words;
  u64 count;
  Tally* tally;
};

__device__ inline void digest_words(const Digest& job) {
  __shared__ u64 block;
  if (threadIdx.x == 0) block = 0;
  __syncthreads();
  u64 sum = 0;
#pragma unroll 4
  for (u64 word = thread_number(); word < job.count; word += thread_count()) {
    sum += mix(job.words[word], word);
  }
  gather_sum(block, sum);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&job.tally->digest, block);
}
