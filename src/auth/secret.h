/* An API token as its holder has it: a prefix by which scanners find a leaked one, and random bytes in hexadecimal. */
#ifndef TARN_AUTH_SECRET_H
#define TARN_AUTH_SECRET_H

#define SECRET_PREFIX "tarn_"
#define SECRET_BYTES 32

#endif
