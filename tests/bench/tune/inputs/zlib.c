/* Packs standard input at each level and strategy, prints checksums, and fails unless it unpacks again. */
#include <stdio.h>
#include <string.h>

#include "zlib.h"

static unsigned char plain[1 << 18], packed[1 << 19], again[1 << 18];

int main(void) {
    size_t size = fread(plain, 1, sizeof plain, stdin);
    for (int level = 0; level <= 9; level++) {
        z_stream in = {.next_in = plain, .avail_in = size, .next_out = packed, .avail_out = sizeof packed};
        int is_gzip = level % 2, strategy = level < 5 ? level : Z_DEFAULT_STRATEGY;
        if (deflateInit2(&in, level, Z_DEFLATED, 15 + 16 * is_gzip, 8, strategy) != Z_OK) return 1;
        if (deflate(&in, Z_FINISH) != Z_STREAM_END || deflateEnd(&in) != Z_OK) return 1;
        printf("%lu %lx %lx\n", in.total_out, crc32(0, packed, in.total_out), adler32(1, packed, in.total_out));

        /* Small pieces take the slow paths, and large ones the fast path. */
        z_stream out = {.next_in = packed, .avail_in = in.total_out, .next_out = again};
        int status = inflateInit2(&out, 15 + 32);
        while (status == Z_OK) {
            out.avail_out = level < 3 ? 100 : 4096;
            status = inflate(&out, Z_NO_FLUSH);
        }
        if (status != Z_STREAM_END || out.total_out != size || memcmp(plain, again, size)) return 1;
        inflateEnd(&out);

        packed[in.total_out / 2] ^= 0x55;
        uLongf room = sizeof again;
        printf("%d\n", uncompress(again, &room, packed, in.total_out));
    }
    return 0;
}
