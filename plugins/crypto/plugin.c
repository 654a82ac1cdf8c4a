/* Starting the plugin, and the little that its two devices share. */
#include "crypto.h"
#include "vfs_resident.h"

#include <pthread.h>

VfsMatch probe_magic(const char *magic, const uint8_t *head, size_t head_bytes)
{
    return head_bytes >= MAGIC_BYTES && memcmp(head, magic, MAGIC_BYTES) == 0 ? VFS_MATCH_CERTAIN
                                                                              : VFS_MATCH_NONE;
}

static void stop(VfsPlugin *plugin)
{
    keyring_free(plugin->host, plugin->context);
}

/* Setting libgcrypt up is the program's business, before we start or after. So we neither touch its
 * secure memory nor declare the set-up finished, which would make a careful program skip its own.
 */
static void prepare_gcrypt(void)
{
    /* Straight from the system: libgcrypt's own pool takes milliseconds to fill. */
    if (!gcry_control(GCRYCTL_ANY_INITIALIZATION_P))
        gcry_control(GCRYCTL_SET_PREFERRED_RNG_TYPE, GCRY_RNG_TYPE_SYSTEM);
    gcry_check_version(NULL);
    /* In FIPS mode the first use runs self-tests, during which other threads' calls would fail. */
    uint8_t unused[DIGEST_BYTES];
    digest(0, "", 0, unused);
}

static VfsStatus start(VfsPlugin *plugin)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* two Vfs objects may start at once */
    const VfsHost *host = plugin->host;
    vfs_stay_resident();
    pthread_once(&once, prepare_gcrypt);
    Keyring *keyring = plugin->context = vfs_allocate_zeroed(host, 1, sizeof *keyring);
    if (!keyring)
        return VFS_ERROR_NO_MEMORY;
    plugin->stop = stop;
    if (!(keyring->lock = host->create_lock(host)))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = host->add_device(plugin, &crypto_device);
    return status == VFS_OK ? host->add_device(plugin, &signed_device) : status;
}

VFS_PLUGIN(crypto, start)
