/* libgcrypt belongs to the program and the system: its secure memory, and FIPS mode. */
#include "test.h"

#if __has_include(<gcrypt.h>)

#include <dlfcn.h>
#include <gcrypt.h>

/* The suite does not link libgcrypt, so it borrows the plugin's. */
#define GCRYPT(name) ((__typeof__(name) *)gcrypt_function(#name))

static void (*gcrypt_function(const char *name))(void)
{
    void *plugin = dlopen(PLUGIN_FOLDER "/crypto" MODULE_SUFFIX, RTLD_NOW);
    CHECK(plugin != NULL);
    void *symbol = dlsym(plugin, name);
    void (*function)(void) = NULL;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

static void set_up_secure_memory(void)
{
    CHECK(!GCRYPT(gcry_control)(GCRYCTL_INITIALIZATION_FINISHED_P));
    GCRYPT(gcry_check_version)(NULL);
    GCRYPT(gcry_control)(GCRYCTL_DISABLE_SECMEM_WARN);
    GCRYPT(gcry_control)(GCRYCTL_INIT_SECMEM, 32768, 0);
}

static void save_encrypted(void)
{
    Vfs *vfs = start("[device crypto]\npassphrase = words\n");
    OK(save(vfs, "crypto:disk", "slot", "secret"));
}

static void check_memory_is_secure(void)
{
    void *memory = GCRYPT(gcry_malloc_secure)(32);
    CHECK(GCRYPT(gcry_is_secure)(memory));
    GCRYPT(gcry_free)(memory);
}

TEST(secure_memory_that_the_program_set_up_stays_on)
{
    NEEDS("crypto");
    set_up_secure_memory();
    save_encrypted();
    check_memory_is_secure();
}

TEST(the_program_can_set_secure_memory_up_afterwards)
{
    NEEDS("crypto");
    save_encrypted();
    set_up_secure_memory();
    check_memory_is_secure();
}

#endif

TEST(in_fips_mode_each_use_works_or_names_that_mode)
{
    NEEDS("crypto");
    start_with_filters();
    SHELL("echo sound >in && vfs -d signed:disk put signed <in && vfs -d crypto:disk put secret <in"
          " && zip=$(7zz a -tzip -mem=AES256 -pword aes.zip in)");
    const char *const commands[] = {
        "-d signed:disk cat signed",
        "-d signed:disk -o signed.key_file=sign.key.pub cat signed",
        "-d signed:disk put new <in",
        "-d crypto:disk cat secret",
        "-d crypto:disk put new <in",
        "-o words.type=crypto -o words.passphrase=word -d words:disk put new <in",
        "-o zip.password=word -m aes.zip cat in",
        "keygen --sign new.key"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        Outcome outcome = shell(text("LIBGCRYPT_FORCE_FIPS_MODE=1 vfs %s", commands[i]));
        if (outcome.status != 0)
            CHECK_MENTIONS(outcome.err, "FIPS");
        else if (strstr(commands[i], " cat "))
            CHECK_TEXT(outcome.out, "sound\n");
    }
}
