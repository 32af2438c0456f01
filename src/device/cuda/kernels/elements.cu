// Elements of any type, as `DataType` encodes and decodes them.

typedef long long i64;

// Threads in every block.
constexpr int BLOCK = 256;

// In the order of `DataType`.
enum Type { F64, F32, F16, BF16, I8, I32 };

__device__ inline int size_of(int type) {
  return type == F64 ? 8 : type == I8 ? 1 : type == F16 || type == BF16 ? 2 : 4;
}

__device__ inline u64 load_bits(int size, u64 address, i64 slot) {
  switch (size) {
    case 1: return ((const unsigned char*)address)[slot];
    case 2: return ((const unsigned short*)address)[slot];
    case 4: return ((const u32*)address)[slot];
    default: return ((const u64*)address)[slot];
  }
}

__device__ inline void store_bits(int size, u64 address, u64 slot, u64 bits) {
  switch (size) {
    case 1: ((unsigned char*)address)[slot] = (unsigned char)bits; break;
    case 2: ((unsigned short*)address)[slot] = (unsigned short)bits; break;
    case 4: ((u32*)address)[slot] = (u32)bits; break;
    default: ((u64*)address)[slot] = bits;
  }
}

template <typename T>
__device__ inline T decode(int type, u64 bits) {
  switch (type) {
    case F64: return (T)__longlong_as_double((i64)bits);
    case F32: return __uint_as_float((u32)bits);
    case F16: return from_half((unsigned short)bits);
    case BF16: return __uint_as_float((u32)bits << 16);
    case I8: return (T)(signed char)bits;
    default: return (T)(int)bits;
  }
}

// A NaN stays one only in f32 and f64.
__device__ inline u64 encode(int type, double value) {
  switch (type) {
    case F64: return (u64)__double_as_longlong(value);
    case F32: return __float_as_uint((float)value);
    case F16: return to_half((float)value);
    case BF16: {
      u32 bits = __float_as_uint((float)value);
      return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
    case I8: return (unsigned char)(int)fmin(fmax(rint(value), -128.0), 127.0);
    default: return (u32)(int)fmin(fmax(rint(value), -2147483648.0), 2147483647.0);
  }
}

// The same for any value.
__device__ inline u64 encode_any(int type, double value) {
  return value != value ? ~0ull >> (64 - 8 * size_of(type) + !signbit(value)) : encode(type, value);
}

__device__ inline u64 thread_number() { return (u64)blockIdx.x * BLOCK + threadIdx.x; }

__device__ inline u64 thread_count() { return (u64)gridDim.x * BLOCK; }

// The sum over a warp, in its first thread. All its threads must call this.
template <typename T>
__device__ inline T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0u, value, distance);
  }
  return value;
}
