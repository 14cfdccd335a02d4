// Code that gives the rarer passes work. It is compiled and verified, but not run.
#ifdef VARIANT
// Compiled once for each hardening, instrumentation and processor.
int other(int *);
long variant(int (*callback)(int *), long *cells, int n) {
  int local[4] = {n};
  if (n < 0) return 0;
  switch (cells[n]) {
  case 0: return callback((int *)cells);
  case 1: n = other(local); break;
  case 2: n += callback(local); break;
  case 3: _Pragma("clang loop unroll(disable) vectorize(disable)") while (n--) cells[0] += cells[n] * cells[n + 9];
  case 4: n *= 5;
  case 5: n += 0x12345678 * cells[3];
  }
  return cells[1] * cells[n] + (long)callback;
}
#if defined(__x86_64__) || defined(__aarch64__) || defined(__riscv)
int computed(void **labels, int n) {
  labels[1] = &&one, labels[2] = &&two;
  goto *labels[n];
one: return 1;
two: return other(0) + n;
}
#endif
#else
#define WITH(features) __attribute__((target(features)))
typedef float floats __attribute__((vector_size(32)));
void use(void *);

#if defined(__x86_64__) || defined(__aarch64__) || defined(__riscv)
static __thread int first, second;
int thread_locals(int n) { use(&first); return n ? first += n : ++second; }
int jumping(int n) { asm goto("" : "+r"(n) : : : out); return n; out: return n + 1; }
static int low, high[4];
char narrow_atomic(char *cell, char n) { return __atomic_fetch_xor(cell, n, __ATOMIC_SEQ_CST) + __atomic_fetch_max(cell, n, 0); }
int globals(int n) { use(&low); use(high); return low + high[2] + high[n]; }
#endif

#ifdef __x86_64__
WITH("avx2") void wide(floats *v, float n) { v[0] = v[1] * v[2] + n; use(v); v[3] = (floats){1, 1, 1, 1, 1, 1, 1, 1}; }
WITH("avx512vl,avx512dq,avx512bw") void masked(float *restrict a, const float *restrict b) {
  for (int i = 0; i < 8; ++i) if (b[i] > 0) a[i] = b[i] + 1;
}
typedef int tile __attribute__((vector_size(1024), aligned(64)));
WITH("amx-int8,avx512f") void tiles(void *in, void *out, short rows, int n) {
  tile a = __builtin_ia32_tileloadd64_internal(rows, 64, in, 64), sum = __builtin_ia32_tilezero_internal(rows, 64);
  if (n) sum = __builtin_ia32_tdpbssd_internal(rows, 64, 64, sum, a, a);
  __builtin_ia32_tilestored64_internal(rows, 64, out, 64, sum);
}
long double strict(long double *a, float b) { _Pragma("STDC FENV_ACCESS ON") a[1] = a[0] + b; return a[2]; }
int flags(long *a, long *b) { int zero = --*a == 0; if (++*b == 0) use(a); else if (zero) use(b); return 0; }
#endif

#ifdef __aarch64__
WITH("sve") void scalable(float *restrict a, const float *restrict b, long n) {
  _Pragma("clang loop unroll(disable) interleave(disable)") for (long i = 0; i < n; ++i) if (b[i] > 0) a[i] += b[i];
}
WITH("sme") __arm_locally_streaming double streaming(double x) { use(0); return x * 2; }
WITH("sme") __arm_new("za") void matrix(int n) { use(0); if (n) use(&n); }
int conditions(int a, int b, int *c) { if (a == 5 || b > a) use(c); return a > 9 ? *c : b; }
void far(long n) { if (n & 8) asm volatile(".space 40000"); use(0); }
#endif

#ifdef __riscv
void scalable(int *restrict a, const int *restrict b, long n) {
  _Pragma("clang loop unroll(disable)") for (long i = 0; i < n; ++i) if (b[3 * i] > 0) a[i] += b[3 * i];
}
void rounding(unsigned char *restrict a, const unsigned char *restrict b, float *restrict c) {
  for (int i = 0; i < 16; ++i) a[i] = (a[i] + b[i] + 1) >> 1;
  for (int i = 0; i < 4; ++i) c[i] = __builtin_floorf(c[i]);
}
WITH("arch=+zacas") int exchange(int *cell, int old) { return __sync_val_compare_and_swap(cell, old, 1); }
void far(long n) { if (n & 8) asm volatile(".space 5000"); use(0); }
#endif

#ifdef __AMDGCN__
#define KERNEL __attribute__((amdgpu_kernel))
#define GLOBAL __attribute__((address_space(1)))
int whole_wave(int) __asm("llvm.amdgcn.strict.wwm.i32"), inactive(int, int) __asm("llvm.amdgcn.set.inactive.i32");
float whole_quad(float) __asm("llvm.amdgcn.wqm.f32");
KERNEL void lanes(GLOBAL int *cells) {
  int lane = __builtin_amdgcn_workitem_id_x(), value = inactive(cells[lane], 0);
  value += __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, 0);
  if (lane & 1) cells[lane] = whole_wave(value); else cells[9] = whole_quad(value);
}
KERNEL void halves(GLOBAL _Float16 *h, GLOBAL double *d, GLOBAL unsigned char *c) {
  int lane = __builtin_amdgcn_workitem_id_x();
  h[lane] = h[lane + 1] * h[lane + 7] + (_Float16)__builtin_sqrt(d[lane] / d[1]);
  c[lane] = c[lane + 1] * (c[lane + 2] >> 2);
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
KERNEL void far(GLOBAL int *cells, int n) { if (n) asm volatile(".space 140000"); *cells = n; }
void tangled(int *cells, int n) {
  if (n & 1) goto second;
first: if (++cells[n] > 9) __builtin_trap();
second: if (cells[--n]) goto first;
}
#endif
#endif
