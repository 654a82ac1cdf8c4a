/* Numbers in either byte order. */
#include "drop_in.h"

/* Defines the swap, the read and the write of one type, such as PHYSFS_readULE32. */
#define NUMBER_CALLS(name, type, bits, order)                                                      \
    PHYSFS_##type##bits PHYSFS_swap##name##bits(PHYSFS_##type##bits val)                           \
    {                                                                                              \
        if (__BYTE_ORDER__ == __ORDER_##order##_ENDIAN__)                                          \
            return val;                                                                            \
        return (PHYSFS_##type##bits)__builtin_bswap##bits((uint##bits##_t)val);                    \
    }                                                                                              \
                                                                                                   \
    int PHYSFS_read##name##bits(PHYSFS_File *file, PHYSFS_##type##bits *val)                       \
    {                                                                                              \
        PHYSFS_##type##bits stored;                                                                \
        if (!val)                                                                                  \
            return fail(PHYSFS_ERR_INVALID_ARGUMENT);                                              \
        if (PHYSFS_readBytes(file, &stored, sizeof stored) != sizeof stored)                       \
            return false;                                                                          \
        *val = PHYSFS_swap##name##bits(stored);                                                    \
        return true;                                                                               \
    }                                                                                              \
                                                                                                   \
    int PHYSFS_write##name##bits(PHYSFS_File *file, PHYSFS_##type##bits val)                       \
    {                                                                                              \
        PHYSFS_##type##bits stored = PHYSFS_swap##name##bits(val);                                 \
        return PHYSFS_writeBytes(file, &stored, sizeof stored) == sizeof stored;                   \
    }

NUMBER_CALLS(SLE, sint, 16, LITTLE)
NUMBER_CALLS(ULE, uint, 16, LITTLE)
NUMBER_CALLS(SBE, sint, 16, BIG)
NUMBER_CALLS(UBE, uint, 16, BIG)
NUMBER_CALLS(SLE, sint, 32, LITTLE)
NUMBER_CALLS(ULE, uint, 32, LITTLE)
NUMBER_CALLS(SBE, sint, 32, BIG)
NUMBER_CALLS(UBE, uint, 32, BIG)
NUMBER_CALLS(SLE, sint, 64, LITTLE)
NUMBER_CALLS(ULE, uint, 64, LITTLE)
NUMBER_CALLS(SBE, sint, 64, BIG)
NUMBER_CALLS(UBE, uint, 64, BIG)
