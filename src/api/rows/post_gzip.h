/* Unpacking a gzipped body that arrives in pieces. It may have several members, as `cat a.gz b.gz` makes. */
#ifndef TARN_API_ROWS_POST_GZIP_H
#define TARN_API_ROWS_POST_GZIP_H

#include "tarn/base/arena.h"
#include "tarn/base/error.h"

typedef struct Gunzip Gunzip;
typedef bool GunzipSink(void *context, Bytes bytes, Error *error);

bool gzip_has_magic(Bytes start);
/* It is freed with the arena. */
Gunzip *gunzip_new(Arena *arena, GunzipSink *sink, void *context);
/* Gives the sink what the piece holds. The last one must complete a member. */
bool gunzip_add(Gunzip *gunzip, Bytes piece, bool is_last, Error *error);

#endif
