// A generator whose frame can be elided, one whose frame cannot, and an exception that leaves a coroutine.
#include <coroutine>

struct Numbers {
  struct promise_type {
    int latest;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int value) noexcept { return latest = value, std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Numbers() { handle.destroy(); }
  bool next() { return handle.resume(), !handle.done(); }
};

Numbers squares(int count) {
  for (int i = 0; i < count; ++i) {
    if (i > 46340)
      throw i;
    co_yield i * i;
  }
}

int sum(int count) {
  int total = 0;
  try {
    for (Numbers all = squares(count); all.next();)
      total += all.handle.promise().latest;
  } catch (int at) {
    return -at;
  }
  return total;
}
