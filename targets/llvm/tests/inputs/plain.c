// Loops, a switch, recursion, register pressure, and a function that must stay unoptimized.
#ifdef __SPIRV__
#define STATIC
#else
#define STATIC static
#endif

STATIC __attribute__((noinline)) int odd(int n);
__attribute__((noinline)) int even(int n) { return n == 0 ? 1 : odd(n - 1) * 3 + n; }
STATIC __attribute__((noinline)) int odd(int n) { return n == 0 ? 0 : even(n - 1) * 5 - n; }

__attribute__((optnone, noinline)) int untouched(int *values, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i] * 4 + values[i] * 4;
  return sum;
}

void multiply(float *out, const float *a, const float *b, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0.5f;
      _Pragma("clang loop unroll(disable)") for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      out[i * n + j] = sum * 1.25f;
    }
}

long interpret(const unsigned char *code, long *cells, long limit) {
  long a = 0, b = 1, c = limit * 7;
  for (;;) {
    switch (*code++) {
    case 0: return a + b;
    case 1: a += cells[*code++] + 0x123456789; break;
    case 2: cells[*code++] = a ^ 0x123456789; break;
    case 3: if (a > limit) b = a / (b | 1); else b += a % (b | 1); break;
    case 4: a = even((int)b) + c; break;
    case 5: while (b > 1 && cells[b & 15] != c) b >>= 1; break;
    case 6: if (!cells[a & 15]) return -1; c = cells[a & 15] * limit; break;
    default: a = untouched((int *)cells, (int)b) - c;
    }
  }
}

// Each block is selected alone, so only the machine code shows that both need the same reciprocal.
void fold(unsigned low, unsigned high, unsigned *sums) {
  sums[0] = low % 65521;
  if (high) sums[1] = high % 65521;
}
