// For back ends that lack calls or floating point: loops, branches and a local array, on unsigned integers alone.
#ifdef __R600__
#define GLOBAL __attribute__((address_space(1)))
#define ENTRY __attribute__((device_kernel))
#else
#define GLOBAL
#define ENTRY
#endif

ENTRY void mix(GLOBAL unsigned *out, const GLOBAL unsigned *in, unsigned count) {
  unsigned recent[4] = {count, count + 1, count * 3, count ^ 5}, state = count;
  for (unsigned i = 0; i < count; ++i) {
    if (in[i] == 0) break;
    for (unsigned n = in[i]; n > 1; ++state) n = n & 1 ? 3 * n + 1 : n / 2;
    if (state & 8) recent[in[i] & 3] += state;
    out[i] = recent[i & 3] ^ state << 3;
  }
}

ENTRY void clamp(GLOBAL unsigned *values, unsigned low, unsigned high) {
  if (values[0] < low) values[1] = low * 13;
  else if (values[0] > high) values[2] = high * 13;
}
