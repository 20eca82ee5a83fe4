/*
 * The form of an API token's secret: a prefix by which secret scanners find a leaked one, and random bytes in
 * hexadecimal.
 */
#ifndef TARN_AUTH_SECRET_H
#define TARN_AUTH_SECRET_H

#define SECRET_PREFIX "tarn_"
#define SECRET_BYTES 32

#endif
