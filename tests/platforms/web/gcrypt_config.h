/* What the configure scripts of libgpg-error and libgcrypt would find for Emscripten. Running them
 * takes longer than compiling both libraries. */
#define _GNU_SOURCE 1
#define PRINTABLE_OS_NAME "Emscripten"
#define BUILD_REVISION ""
#define BUILD_TIMESTAMP ""

#define SIZEOF_UNSIGNED_SHORT 2
#define SIZEOF_UNSIGNED_INT 4
#define SIZEOF_UNSIGNED_LONG 4
#define SIZEOF_UNSIGNED_LONG_LONG 8
#define SIZEOF_UINT64_T 8
#define SIZEOF_VOID_P 4
#define SIZEOF_PTHREAD_MUTEX_T 24
#define REPLACEMENT_FOR_OFF_T "int64_t"

#define HAVE_BUILTIN_BSWAP32 1
#define HAVE_BUILTIN_BSWAP64 1
#define HAVE_BUILTIN_CLZ 1
#define HAVE_BUILTIN_CTZ 1
#define HAVE_CLOCK 1
#define HAVE_EXPLICIT_BZERO 1
#define HAVE_GCC_ASM_VOLATILE_MEMORY 1
#define HAVE_GCC_ATTRIBUTE_ALIGNED 1
#define HAVE_GCC_ATTRIBUTE_MAY_ALIAS 1
#define HAVE_GCC_ATTRIBUTE_PACKED 1
#define HAVE_GETPID 1
#define HAVE_GETTIMEOFDAY 1
#define HAVE_INTMAX_T 1
#define HAVE_INTTYPES_H 1
#define HAVE_LONG_LONG_INT 1
#define HAVE_MEMMOVE 1
#define HAVE_MEMRCHR 1
#define HAVE_RAISE 1
#define HAVE_STAT 1
#define HAVE_STDINT_H 1
#define HAVE_STPCPY 1
#define HAVE_STRCASECMP 1
#define HAVE_STRERROR 1
#define HAVE_STRTOUL 1
#define HAVE_SYS_SELECT_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_UINTMAX_T 1
#define HAVE_UINTPTR_T 1
#define HAVE_UNISTD_H 1
#define HAVE_VLA 1

/* In a program without threads, Emscripten's locks do nothing. */
#define USE_POSIX_THREADS 1

/* The only source of randomness. Emscripten asks the browser's or node's secure generator. */
#define USE_RNDGETENTROPY 1

/* The algorithms of the crypto plugin. Ed25519 needs SHA-512, and Argon2 needs BLAKE2. */
#define USE_AES 1
#define USE_BLAKE2 1
#define USE_ECC 1
#define USE_SHA1 1
#define USE_SHA256 1
#define USE_SHA512 1
#define LIBGCRYPT_CIPHERS "aes"
#define LIBGCRYPT_DIGESTS "blake2:sha1:sha256:sha512"
#define LIBGCRYPT_PUBKEY_CIPHERS "ecc"
#define LIBGCRYPT_KDFS ""

/* What each library sets for its own sources. */
#define FIPS_MODULE_VERSION ""
#define _GCRYPT_CONFIG_H_INCLUDED
#define _GCRYPT_IN_LIBGCRYPT 1
#define _ESTREAM_PRINTF_REALLOC _gpgrt_realloc
#define _ESTREAM_PRINTF_EXTRA_INCLUDE "gpgrt-int.h"
#define GPG_ERR_ENABLE_ERRNO_MACROS 1
#define GPGRT_ENABLE_ES_MACROS 1
