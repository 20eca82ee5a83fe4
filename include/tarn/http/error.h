/* An Error as an HTTP reply. */
#ifndef TARN_HTTP_ERROR_H
#define TARN_HTTP_ERROR_H

#include "tarn/base/error.h"
#include "tarn/base/json_writer.h"

int http_error_status(ErrorCode code);
/* The whole error document. */
void http_write_error(JsonWriter *writer, const Error *error);

#endif
