/* The encodings of a page. Each value is given as its PLAIN bytes, without a length in front. */
#ifndef TARN_PARQUET_WRITE_ENCODE_H
#define TARN_PARQUET_WRITE_ENCODE_H

#include "stored_type.h"

/* How many bits the number has, up to its highest one. */
unsigned encode_bit_width(uint64_t number);
/* Runs and bit-packed groups of `width` bits, as levels and dictionary indexes are stored. */
void encode_hybrid(Buffer *out, const uint32_t *numbers, size_t count, unsigned width);
/* The encoding of version 2 that suits the type, which may be the plain one. */
int encode_choose_for_version_2(PhysicalType physical);
/* `encoding` is that one or ENCODING_PLAIN. */
void encode_values(Buffer *out, int encoding, const StoredType *type, const Bytes *values, size_t count);

#endif
