// Exceptions, destructors, virtual calls and a thread-local, without any header.
struct Error { int code; };
struct Guard { int *count; ~Guard(); };
struct Shape { virtual int area() const = 0; virtual ~Shape(); };
extern void report(int);
thread_local int depth;

static int checked(int value) {
  if (value < 0) throw Error{value};
  return value * 3;
}

int total(Shape **shapes, int count) {
  int sum = 0, guards = 0;
  for (int i = 0; i < count; ++i) {
    Guard guard{&guards};
    try {
      ++depth;
      sum += checked(shapes[i]->area());
    } catch (const Error &error) {
      report(error.code);
    } catch (...) {
      report(-1);
      throw;
    }
  }
  return sum + guards;
}
