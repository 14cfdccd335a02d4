// Runs `portable.c` and, with REAL, zlib and Lua. It fails on a wrong known answer, and prints the other results.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(fact) ((fact) ? (void)0 : (puts(#fact), exit(1)))

typedef unsigned long long u64;
struct record { int key[4]; long rest[3]; };
int weigh(const int *, int), lifetimes(int), pressure(const int *, int), dispatch(const unsigned char *, int *);
int dot(const short *, const short *, int), records(struct record *, const struct record *, int), atomics(int *, int);
int growing(int), variadic(int, ...), many(int, int (*)(int, ...));
unsigned euclid(unsigned, unsigned, unsigned *);
u64 carries(u64, u64, const int *);
double horner(const double *, int, double);
long double extended(long double, int);

static void portable(void) {
  int v[8] = {3, -1, 4, 1, -5, 9, 2, 6};
  const double terms[] = {1.5, 20, -3, 70, 8, 1};
  short shorts[64];
  for (int i = 0; i < 64; ++i) shorts[i] = i * 37 - 900;
  unsigned steps = 0;
  EXPECT(weigh(v, 3) == 28 && euclid(1071, 462, &steps) == 21 && variadic(2, 3, 4) == 19);
  for (int n = -1; n < 12; ++n) {
    int cells[3] = {n, 500, 7}, cell = n * 5;
    struct record pair[2] = {{{1, 2, 3, 4}, {n, 2, 3}}}, other = {{1, 5, 3, 4}, {0, 0, 9}};
    printf("%d %d %d ", lifetimes(n), pressure(v, n), dispatch(n ? (unsigned char *)"\3\1\1\3\2\2\4\5\11\3" : 0, cells));
    printf("%u %llu %llu ", euclid(1000 + n, 37 * n + 40, &steps), carries(-5, n, v), carries(n, 3, v));
    printf("%g %d %d ", horner(terms, n % 7, 2.5), dot(shorts, shorts, 2 * n + 5), records(pair, &other, n));
    printf("%d %Lg %d ", atomics(&cell, n), extended(1.5L, n), growing(n + 1));
    printf("%d %u %d\n", many(n, variadic), steps, cell);
  }
}

#ifdef REAL
#include "lauxlib.h"
#include "lualib.h"
#include "zlib.h"

static void *take(void *unused, unsigned count, unsigned size) { return calloc(count, size); }
static void give(void *unused, void *memory) { free(memory); }

static void zlib(void) {
  static unsigned char text[3000], packed[4000], back[3000];
  EXPECT(crc32(0, (Bytef *)"123456789", 9) == 0xcbf43926 && adler32(1, (Bytef *)"Wikipedia", 9) == 0x11e60398);
  for (unsigned i = 0, x = 1; i < sizeof text; ++i, x = x * 1103515245 + 12345)
    text[i] = i > 40 && x >> 29 ? text[i - 37] : 'a' + (x >> 16) % 23;
  for (int level = 0; level < 10; level += 3) {
    z_stream out = {text, sizeof text, 0, packed, sizeof packed, .zalloc = take, .zfree = give};
    EXPECT(deflateInit2(&out, level, Z_DEFLATED, 10, 2, 0) == Z_OK && deflate(&out, Z_FINISH) == Z_STREAM_END);
    z_stream in = {packed, out.total_out, 0, back, sizeof back, .zalloc = take, .zfree = give};
    EXPECT(inflateInit(&in) == Z_OK && inflate(&in, Z_FINISH) == Z_STREAM_END && !memcmp(text, back, sizeof text));
    printf("%lu %lx\n", out.total_out, crc32(0, packed, out.total_out));
    EXPECT(deflateEnd(&out) == Z_OK && inflateEnd(&in) == Z_OK);
  }
}

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end assert(fib(12) == 144)\n"
    "local t = {} for i = 1, 60 do t[i] = i * 37 % 61 t['k' .. i] = i / 4 end\n"
    "table.sort(t, function(a, b) return a > b end) assert(t[1] == 60 and #t == 60 and table.remove(t, 2) == 59)\n"
    "local sum = 0 for k, v in pairs(t) do sum = sum + v end print(sum, 7 // 2, -7 % 3, 2 ^ 0.5, 1 << 40, '10' + 1)\n"
    "print(('hello world'):gsub('(%w+)', '<%1>'), ('%5.2f %q %x'):format(math.pi, 'a\\n', 255), ('abc'):rep(3, '-'))\n"
    "local co = coroutine.wrap(function(...) for _, v in ipairs{...} do coroutine.yield(v * 2) end end)\n"
    "assert(co(4, 5) == 8 and co() == 10)\n"
    "local o = setmetatable({}, {__index = function(_, k) return k .. '!' end, __add = function() return 9 end})\n"
    "print(o.x, o + 1, pcall(error, 'no'), select(2, pcall(function() return nil + 1 end)), utf8.char(228, 8364))\n"
    "local n = 0 repeat n = n + 1 if n % 2 == 0 and n ~= 4 then goto on end sum = sum - n ::on:: until n >= 9\n"
    "print(load(string.dump(function(a) return a * 1.5 end))(sum), string.unpack('<i2z', string.pack('<i2z', -2, 'z')))\n"
    "t = nil collectgarbage() print(table.concat({1, 2.5, 'x'}, ','), tonumber('0x1p4'), math.max(3, 8.5), #'é')\n";

static void lua(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  EXPECT(luaL_loadbuffer(state, script, sizeof script - 1, "=script") == LUA_OK && lua_pcall(state, 0, 0, 0) == LUA_OK);
  lua_close(state);
}
#endif

// Only the optimizer's program has `layered.cpp`.
__attribute__((weak)) void layered(void);

int main(void) {
  portable();
  if (layered) layered();
#ifdef REAL
  zlib();
  lua();
#endif
}
