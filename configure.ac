AC_INIT([tarn], [0.1.0])
AC_CONFIG_SRCDIR([include/tarn/db.h])
AC_PROG_CC

libraries="libuv, libmicrohttpd >= 0.9.75, libpq >= 14, jansson >= 2.14, libconfuse, libcrypto, libcurl >= 7.84, expat, zlib, snappy, libzstd, liblz4, cjose, gnutls, libsystemd"
AC_PATH_TOOL([PKG_CONFIG], [pkg-config], [false])
AS_IF([$PKG_CONFIG --print-errors --exists "$libraries"], [], [AC_MSG_ERROR([Tarn needs pkg-config, $libraries])])
AC_SUBST([LIBRARY_CFLAGS], [$($PKG_CONFIG --cflags "$libraries")])
AC_SUBST([LIBRARY_LIBS], [$($PKG_CONFIG --libs "$libraries")])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing])])

AC_CONFIG_FILES([config.mk:etc/config.mk.in])
AC_OUTPUT
