/* Compressing a page. */
#ifndef TARN_PARQUET_WRITE_COMPRESS_H
#define TARN_PARQUET_WRITE_COMPRESS_H

#include "tarn/parquet/writer.h"

/* The codec's number in parquet.thrift. */
int compress_codec_number(ParquetCodec codec);
/* Appends to `out`. */
void compress_page(Buffer *out, const ParquetWriteOptions *options, Bytes page);

#endif
