// Small functions that call each other, for the optimizer: coroutines, exceptions, virtual calls, tables and loops.
#include <coroutine>
#include <stdarg.h>
#include <stdio.h>

namespace {
struct Numbers {
  struct promise_type {
    int value;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { return value = next, std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() { value = -1; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Numbers() { handle.destroy(); }
  bool next() { return handle.resume(), !handle.done(); }
};

struct Shape {
  virtual int area(int scale) const = 0;
};
struct Square : Shape {
  int area(int scale) const override { return scale * scale; }
};
struct Strip : Shape {
  int area(int scale) const override { return scale > 9 ? throw scale : scale * 3; }
};

int guards;
struct Guard {
  ~Guard() { ++guards; }
};

struct Pair {
  long low, high;
};

Numbers squares(int count) {
  Guard guard;
  for (int i = 0; i < count; ++i) co_yield i * i;
}

[[gnu::always_inline]] inline int clamp(int n) { return __builtin_constant_p(n) && n == 0 ? 0 : n < 0 ? 0 : n > 20 ? 20 : n; }
[[gnu::noinline]] long spread(const Pair *pair, int unused) { return pair->high - pair->low; }
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
int twice(int n) { return 2 * n; }
int doubled(int n) { return 2 * n; }
int (*const steps[])(int) = {twice, doubled, [](int n) { return n - 7; }};

int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = 0;
  while (count--) total += va_arg(list, int);
  va_end(list);
  return total;
}

const char *name(int n) {
  switch (n) {
  case 0: return "none";
  case 1: return "one";
  case 2: return "two";
  case 4: return "four";
  default: return "many";
  }
}

unsigned grid(int n, bool odd) {
  unsigned cells[6][16], total = 0;
  for (int j = 0; j < 16; ++j)
    for (int i = 0; i < 6; ++i) cells[i][j] = 0;
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < n && j < 16; ++j) cells[i][j] += odd ? i * j + n / 3 : i - j + n % 3;
  for (auto &row : cells)
    for (unsigned cell : row) total = total * 5 + cell;
  return total;
}
} // namespace

volatile int rounds = 12;

extern "C" void layered() {
  const Square square;
  const Strip strip;
  for (int n = 0; n < rounds; ++n) {
    int total = 0;
    for (Numbers numbers = squares(n); numbers.next();) total += numbers.handle.promise().value;
    try {
      Guard guard;
      total += (n & 1 ? static_cast<const Shape &>(strip) : square).area(n);
    } catch (int thrown) {
      total -= thrown;
    }
    Pair pair{n, total};
    if (__builtin_expect(n == 5, 0)) pair.low = -n;
    printf("%d %d %ld %d %d ", total, clamp(total - 9), spread(&pair, n), gcd(total, 12), steps[n % 3](n));
    printf("%d %s %u %d\n", sum(3, n, 2, total), name(n), grid(2 * n, n & 2), guards);
  }
}
