#include "crypto.h"

VfsStatus gcrypt_status(const VfsHost *host, gcry_error_t error)
{
    if (error == 0)
        return VFS_OK;
    if (gcry_err_code(error) == GPG_ERR_ENOMEM)
        return VFS_ERROR_NO_MEMORY;
    if (gcry_fips_mode_active())
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "this system's libgcrypt is in FIPS mode, and refuses an algorithm that "
                        "the file needs");
    /* A number, since gcry_strerror is not thread-safe. */
    return vfs_fail(host, VFS_ERROR_PLUGIN, "libgcrypt failed with code %d",
                    (int)gcry_err_code(error));
}

void digest(uint8_t use, const void *data, size_t size, uint8_t *out)
{
    gcry_buffer_t parts[] = {{.len = 1, .data = &use}, {.len = size, .data = vfs_unconst(data)}};
    gcry_md_hash_buffers(GCRY_MD_SHA256, 0, out, parts,
                         2); /* fails only for an unknown algorithm */
}

VfsStatus hmac(const VfsHost *host, const Key *key, const void *data, size_t size, Key *out)
{
    gcry_buffer_t parts[] = {{.len = sizeof key->bytes, .data = vfs_unconst(key->bytes)},
                             {.len = size, .data = vfs_unconst(data)}};
    return gcrypt_status(
        host, gcry_md_hash_buffers(GCRY_MD_SHA256, GCRY_MD_FLAG_HMAC, out->bytes, parts, 2));
}

static gcry_error_t secret_expression(const Key *secret, gcry_sexp_t *out)
{
    return gcry_sexp_build(out, NULL, "(private-key (ecc (curve Ed25519) (flags eddsa) (d %b)))",
                           VFS_KEY_BYTES, secret->bytes);
}

static gcry_error_t message_expression(const void *message, size_t size, gcry_sexp_t *out)
{
    return gcry_sexp_build(out, NULL, "(data (flags eddsa) (hash-algo sha512) (value %b))",
                           (int)size, message);
}

VfsStatus ed25519_public_key(const VfsHost *host, const Key *secret, Key *out)
{
    gcry_sexp_t key = NULL;
    gcry_ctx_t curve = NULL;
    gcry_error_t error = secret_expression(secret, &key);
    if (!error)
        error = gcry_mpi_ec_new(&curve, key, NULL);
    gcry_mpi_t point = error ? NULL : gcry_mpi_ec_get_mpi("q@eddsa", curve, 1);
    unsigned bits = 0;
    const void *bytes = point ? gcry_mpi_get_opaque(point, &bits) : NULL;
    if (bytes && bits == 8 * VFS_KEY_BYTES)
        memcpy(out->bytes, bytes, VFS_KEY_BYTES);
    else if (!error)
        error = gcry_error(GPG_ERR_BAD_SECKEY);
    gcry_mpi_release(point);
    gcry_ctx_release(curve);
    gcry_sexp_release(key);
    return gcrypt_status(host, error);
}

static gcry_error_t copy_half(gcry_sexp_t signature, const char *name, uint8_t *out)
{
    size_t size = 0;
    gcry_sexp_t half = gcry_sexp_find_token(signature, name, 0);
    const char *bytes = half ? gcry_sexp_nth_data(half, 1, &size) : NULL;
    bool is_whole = bytes && size == SIGNATURE_BYTES / 2;
    if (is_whole)
        memcpy(out, bytes, size);
    gcry_sexp_release(half);
    return is_whole ? 0 : gcry_error(GPG_ERR_INV_LENGTH);
}

VfsStatus ed25519_sign(const VfsHost *host, const Key *secret, const void *message, size_t size,
                       uint8_t *signature)
{
    gcry_sexp_t key = NULL;
    gcry_sexp_t data = NULL;
    gcry_sexp_t result = NULL;
    gcry_error_t error = secret_expression(secret, &key);
    if (!error && !(error = message_expression(message, size, &data)) &&
        !(error = gcry_pk_sign(&result, data, key)) && !(error = copy_half(result, "r", signature)))
        error = copy_half(result, "s", signature + SIGNATURE_BYTES / 2);
    gcry_sexp_release(result);
    gcry_sexp_release(data);
    gcry_sexp_release(key);
    return gcrypt_status(host, error);
}

/* The last 8 bytes are the top of a coordinate, and a sign. In a real key they are random. */
bool ed25519_is_plausible(const Key *public_key)
{
    VfsReader end = vfs_reader(public_key->bytes + VFS_KEY_BYTES - 8, 8);
    uint64_t top = vfs_take_u64(&end) & INT64_MAX;
    return top != 0 && top != INT64_MAX;
}

/* A signature that is no point or number at all fails with various codes, and is damage too. */
static VfsStatus verdict(const VfsHost *host, gcry_error_t error)
{
    gcry_err_code_t code = gcry_err_code(error);
    bool is_refusal = gcry_fips_mode_active() && code != GPG_ERR_BAD_SIGNATURE;
    if (error == 0 || code == GPG_ERR_ENOMEM || is_refusal)
        return gcrypt_status(host, error);
    return VFS_ERROR_DAMAGED;
}

VfsStatus ed25519_verify(const VfsHost *host, const Key *public_key, const void *message,
                         size_t size, const uint8_t *signature)
{
    const int half = SIGNATURE_BYTES / 2;
    gcry_sexp_t key = NULL;
    gcry_sexp_t data = NULL;
    gcry_sexp_t claimed = NULL;
    gcry_error_t error =
        gcry_sexp_build(&key, NULL, "(public-key (ecc (curve Ed25519) (flags eddsa) (q %b)))",
                        VFS_KEY_BYTES, public_key->bytes);
    if (!error && !(error = message_expression(message, size, &data)))
        error = gcry_sexp_build(&claimed, NULL, "(sig-val (eddsa (r %b) (s %b)))", half, signature,
                                half, signature + half);
    VfsStatus status = gcrypt_status(host, error);
    if (status == VFS_OK)
        status = verdict(host, gcry_pk_verify(claimed, data, key));
    gcry_sexp_release(claimed);
    gcry_sexp_release(data);
    gcry_sexp_release(key);
    return status;
}
