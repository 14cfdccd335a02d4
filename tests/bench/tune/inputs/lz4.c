/* Packs standard input in each of lz4's ways, prints checksums, and fails unless it unpacks again. */
#include <stdio.h>
#include <string.h>

#include "lz4.h"
#include "lz4frame.h"
#include "lz4hc.h"
#include "xxhash.h"

static char plain[1 << 18], packed[1 << 19], again[1 << 18];

int main(void) {
    int size = fread(plain, 1, sizeof plain, stdin);
    for (int level = -2; level <= 12; level += 2) {
        int length = level > 0 ? LZ4_compress_HC(plain, packed, size, sizeof packed, level)
                               : LZ4_compress_fast(plain, packed, size, sizeof packed, 1 - 4 * level);
        printf("%d %x %llx\n", length, XXH32(packed, length, 0), XXH64(packed, length, 0));
        if (LZ4_decompress_safe(packed, again, length, size) != size || memcmp(plain, again, size)) return 1;
        printf("%d\n", LZ4_decompress_safe(packed, again, length / 2, size));

        LZ4F_preferences_t wishes = {.compressionLevel = level, .frameInfo.contentChecksumFlag = 1};
        size_t framed = LZ4F_compressFrame(packed, sizeof packed, plain, size, &wishes), room = sizeof again;
        LZ4F_dctx *context;
        if (LZ4F_isError(framed) || LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) return 1;
        printf("%zu %x\n", framed, XXH32(packed, framed, 0));
        memset(again, 0, size);
        if (LZ4F_decompress(context, again, &room, packed, &framed, NULL) || memcmp(plain, again, size)) return 1;
        LZ4F_freeDecompressionContext(context);
    }
    return 0;
}
