// Writing tensors and guards.

struct Frame {
  u64 address, slots, type, first, span, rank, step, is_packed;
  u64 size[6], stride[6], logical_stride[6];
};

// The two guard bands of a workspace. They are empty where there is none.
struct Bands {
  u64 before, after, len;
};

// Goes through neighbouring slots, and divides only where it leaves the innermost axis.
struct Cursor {
  // The logical index of the current element, and how many follow it along that axis.
  u64 index = 0, left = 0;

  // Moves on to the next slot, or to the first, and says whether an element is there.
  __device__ inline bool move_to(const Frame& frame, u64 slot) {
    if (left > 0) {
      left--, index += frame.step;
      return true;
    }
    u64 position = slot - frame.first, following = 0;
    if (position >= frame.span) return false;
    index = 0;
#pragma unroll
    for (int axis = 0; axis < 6; axis++) {
      if (axis >= frame.rank) break;
      u64 along = frame.stride[axis] == 1 ? position : quotient(position, frame.stride[axis]);
      if (along >= frame.size[axis]) return false;
      position -= along * frame.stride[axis];
      index += along * frame.logical_stride[axis];
      following = frame.stride[axis] == 1 ? frame.size[axis] - 1 - along : 0;
    }
    left = position == 0 ? following : 0;
    return position == 0;
  }

  // Moves to a first slot, and says whether so many from there hold elements of one row.
  __device__ inline bool is_even(const Frame& frame, u64 slot, int count) {
    return move_to(frame, slot) && left >= count - 1;
  }
};

// A thread takes so many bytes of a frame at a time, which has a whole number of such runs.
constexpr int RUN = 32;

__device__ inline u64 noise(u64 address) {
  return (mix(0, address) & 0xBFBFBFBFBFBFBFBFull) | 0x0101010101010101ull;
}

struct Content {
  enum : u64 { BYTE, NOISE, DATA } kind;
  union {
    unsigned char byte;
    Pattern pattern;
  };
};

struct Fill {
  Frame frame;
  Bands bands;
  // The elements are never NOISE, and what lies around them is never DATA.
  Content elements, around;
};

// A run of elements that step alike. With the type and the pattern fixed, it has no branch.
template <int TYPE, typename Value>
__device__ inline void fill_evenly(ulonglong2* place, u64 index, u64 step, Value value) {
  constexpr int BITS = TYPE == F32 ? 32 : 16;
#pragma unroll 1
  for (int half = 0; half < 2; half++) {
    u64 words[2] = {};
#pragma unroll
    for (int at = 0; at < 128 / BITS; at++, index += step) {
      words[at * BITS / 64] |= encode(TYPE, value(index)) << at * BITS % 64;
    }
    place[half] = ulonglong2{words[0], words[1]};
  }
}

template <int TYPE>
__device__ inline bool fill_evenly(ulonglong2* place, u64 index, u64 step, const Pattern& pattern) {
  if (pattern.kind == Pattern::INTEGERS) {
    fill_evenly<TYPE>(place, index, step, [&](u64 at) { return integer_of(pattern, at); });
  } else if (pattern.kind == Pattern::REAL) {
    fill_evenly<TYPE>(place, index, step, [&](u64 at) { return real_of(pattern, at); });
  } else {
    return false;
  }
  return true;
}

// Whether so many elements from `index` on, `step` apart, may have one of the pattern's points.
__device__ inline bool may_have_point(const Pattern& pattern, u64 index, u64 step, u64 count) {
  bool found = false;
#pragma unroll
  for (int point = 0; point < 6; point++) {
    const u64 past = pattern.points.at[point] - index;
    if (past < count * step) found |= modulo(past, step) == 0;
  }
  return found;
}

__device__ inline void fill_frame(const Fill& job) {
  const int type = (int)job.frame.type, size = size_of(type);
  const int in_word = 8 / size, bits_each = 8 * size;
  for (u64 run = thread_number(); run < job.frame.slots * size / RUN; run += thread_count()) {
    Cursor cursor;
    u64 slot = run * (RUN / size);
    ulonglong2* const place = (ulonglong2*)job.frame.address + run * (RUN / 16);
    if (job.elements.kind != Content::DATA && job.frame.is_packed && slot >= job.frame.first &&
        slot + RUN / size <= job.frame.first + job.frame.span) {
      const u64 same = job.elements.byte * 0x0101010101010101ull;
      place[0] = place[1] = ulonglong2{same, same};
      continue;
    }
    if (job.elements.kind == Content::DATA && cursor.is_even(job.frame, slot, RUN / size)) {
      const Pattern& pattern = job.elements.pattern;
      if (pattern.kind == Pattern::POINTS &&
          !may_have_point(pattern, cursor.index, job.frame.step, RUN / size)) {
        const u64 ones = size == 8 ? 1 : size == 4 ? 0x0000000100000001ull : 0x0001000100010001ull;
        const u64 same = encode(type, pattern.points.elsewhere) * ones;
        place[0] = place[1] = ulonglong2{same, same};
        continue;
      }
      if (type == F32 && fill_evenly<F32>(place, cursor.index, job.frame.step, pattern)) continue;
      if (type == F16 && fill_evenly<F16>(place, cursor.index, job.frame.step, pattern)) continue;
      if (type == BF16 && fill_evenly<BF16>(place, cursor.index, job.frame.step, pattern)) continue;
    }
    cursor = {};
    u64 low = 0;
#pragma unroll 1
    for (int part = 0; part < RUN / 8; part++) {
      u64 word = 0;
#pragma unroll 1
      for (int at = 0; at < in_word; at++, slot++) {
        u64 bits;
        if (!cursor.move_to(job.frame, slot)) {
          bits = job.around.kind == Content::NOISE ? noise(job.frame.address + slot * size)
                                                   : job.around.byte * 0x0101010101010101ull;
        } else if (job.elements.kind != Content::DATA) {
          bits = job.elements.byte * 0x0101010101010101ull;
        } else {
          bits = encode_any(type, channel_value_of(job.elements.pattern, cursor.index));
        }
        word |= bits << (64 - bits_each) >> (64 - bits_each) << at * bits_each;
      }
      if (part % 2 == 1) place[part / 2] = ulonglong2{low, word};
      low = word;
    }
  }
  for (u64 byte = thread_number(); byte < job.bands.len; byte += thread_count()) {
    store_bits(1, job.bands.before, byte, noise(job.bands.before + byte));
    store_bits(1, job.bands.after, byte, noise(job.bands.after + byte));
  }
}
