// Ordinary C that needs many of the passes. `main.c` knows what each function gives.
typedef unsigned long long u64;
#define APART __attribute__((noinline))
#if defined(__AMDGCN__) || defined(__NVPTX__) || defined(__SPIRV__) || defined(__R600__) || defined(__BPF__)
#define PLAIN_STACK
#endif

APART int weigh(const int *values, int count) {
  int sum = 0;
  _Pragma("clang loop unroll(disable) vectorize(disable)") for (int i = 0; i < count; ++i) sum = sum * 3 + values[i];
  return sum;
}

// Two arrays whose lifetimes do not overlap.
APART int lifetimes(int n) {
  int sum = 0;
  if (n & 1) { int a[6] = {n, n + 1, 2, 3, n, 5}; sum += weigh(a, 6); }
  if (n & 2) { int b[9] = {7, n, n * n}; sum += weigh(b, 9); }
  return sum;
}

// More values live across calls than there are registers.
APART int pressure(const int *v, int n) {
  int a = v[0] * n, b = v[1] ^ n, c = v[2] + n, d = v[3] - n, e = v[4] << 2, f = v[5] * 7, g = v[6] | n, h = v[7] >> 1;
  _Pragma("clang loop unroll(disable)") for (int i = 0; i < n; ++i) {
    int w = weigh(v, i & 7);
    a += w ^ h; b ^= a; c += b; d -= c; e += d & 255; f ^= e; g += f >> 3; h ^= g + 77777;
  }
  return a + b + c + d + e + f + g + h;
}

// A jump table in a loop, and a way out that needs no frame.
APART int dispatch(const unsigned char *code, int *cells) {
  if (!code) return -1;
  for (int a = 1;;) switch (*code++) {
    case 0: return a;
    case 1: a += cells[*code++]; break;
    case 2: cells[*code++] = a; break;
    case 3: a = a > 9 ? a / 7 : a * 13; break;
    case 4: a = weigh(cells, 3); break;
    case 5: while (a > 100) a >>= 1; break;
    default: a = -a;
  }
}

// Phis that swap, and a select in a loop.
APART unsigned euclid(unsigned a, unsigned b, unsigned *steps) {
  while (b) {
    unsigned rest = a % b;
    *steps += rest > 9 ? rest : b < 4;
    a = b, b = rest;
  }
  return a;
}

// A carry that is read twice, with a call between.
APART u64 carries(u64 a, u64 b, const int *v) {
  u64 sum;
  int carry = __builtin_add_overflow(a, b, &sum);
  unsigned char low = v[1] + carry;
  return carry ? sum + weigh(v, 2) + low : (a >> (b & 31)) + (short)v[2];
}

APART double horner(const double *terms, int count, double x) {
  double sum = 0.25;
  _Pragma("clang loop unroll(disable)") for (int i = 0; i < count; ++i) sum = sum < 99 ? sum * x + terms[i] : sum / i;
  return sum;
}

APART int dot(const short *a, const short *b, int count) {
  int sum = 0;
  _Pragma("clang loop unroll(disable) interleave(disable)") for (int i = 0; i < count; ++i) sum += a[i] * b[2 * i];
  return sum;
}

struct record { int key[4]; long rest[3]; };
APART int records(struct record *to, const struct record *from, int key) {
  to->key[1] = key;
  to[1] = *to;
  return __builtin_memcmp(to + 1, from, 16) == 0 || to->rest[0] + to->rest[1] == from->rest[2];
}

APART int atomics(int *cell, int n) {
  int old = __atomic_fetch_nand(cell, n, __ATOMIC_SEQ_CST), seen = ~(old & n);
  return __atomic_compare_exchange_n(cell, &seen, old + 1, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? old : -seen;
}

#ifndef PLAIN_STACK
APART long double extended(long double x, int n) {
  long double sum = 1;
  _Pragma("clang loop unroll(disable)") for (int i = 1; i < n; ++i) sum = i & 1 ? sum * x + i : sum - x / 4;
  return sum;
}

APART int growing(int n) {
  int cells[n + 1];
  _Pragma("clang loop unroll(disable) vectorize(disable)") for (int i = 0; i <= n; ++i) cells[i] = i * n;
  return weigh(cells, n + 1);
}

APART int variadic(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int sum = 0;
  _Pragma("clang loop unroll(disable)") while (count--) sum = sum * 5 + __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return sum;
}

APART int many(int n, int (*sum)(int, ...)) {
  if (n < 0) return sum(1, n);
  return sum(9, n, 2, 3, n, 5, 6, n * n, 8, 9) + 1;
}
#endif
