/* What `vfs info` and `vfs verify` need beyond reading files. */
#include "device.h"

#include <stdio.h>

#define MOST_METHODS 16
#define VERIFY_BYTES ((size_t)1 << 20)

typedef struct Survey {
    const Naming *naming;
    uint64_t raw_bytes;
    uint16_t methods[MOST_METHODS];
    size_t method_count;
    bool has_zipcrypto;
    bool has_aes;
    bool has_strong_encryption;
} Survey;

typedef struct Verification {
    const ZipArchive *archive;
    bool *was_read; /* by record number */
    uint8_t *buffer;
} Verification;

/* ---- Describing ---- */

static VfsStatus survey_record(void *context, const ZipRecord *record)
{
    Survey *survey = context;
    char scratch[NAME_SCRATCH_BYTES];
    if (record_name(survey->naming, record, scratch).is_folder)
        return VFS_OK;
    survey->raw_bytes += record->raw_bytes;
    size_t index = 0;
    while (index < survey->method_count && survey->methods[index] != record->method)
        index++;
    if (index == survey->method_count && index < MOST_METHODS)
        survey->methods[survey->method_count++] = record->method;
    if (record->aes_strength)
        survey->has_aes = true;
    else if (record->flags & FLAG_STRONG_ENCRYPTION)
        survey->has_strong_encryption = true;
    else if (record->flags & FLAG_ENCRYPTED)
        survey->has_zipcrypto = true;
    return VFS_OK;
}

static void describe_method(const VfsHost *host, uint16_t number, VfsFactFunction *fact,
                            void *context)
{
    KnownMethod known = method_known(number);
    VfsExtension extension;
    bool is_offered = method_find(host, number, &extension) == VFS_OK;
    host->release_extension(&extension);
    bool is_usual = known.plugin || number == METHOD_STORED;
    char text[80];
    (void)snprintf(text, sizeof text, "%s (%u), %s", known.name, number,
                   is_offered ? "added by a plugin" : "not supported");
    fact(context, "method", is_usual ? known.name : text);
    if (known.plugin && !is_offered)
        fact(context, "missing plugin", known.plugin);
}

static void describe_aes(const VfsHost *host, VfsFactFunction *fact, void *context)
{
    fact(context, "encryption", "WinZip AES");
    VfsExtension extension;
    if (tool_find(host, TOOL_AES, &extension) != VFS_OK)
        fact(context, "missing plugin", AES_PLUGIN);
    host->release_extension(&extension);
}

static void describe_needs(const VfsHost *host, const Survey *survey, VfsFactFunction *fact,
                           void *context)
{
    for (size_t i = 0; i < survey->method_count; i++)
        describe_method(host, survey->methods[i], fact, context);
    if (survey->has_zipcrypto)
        fact(context, "encryption", "ZipCrypto");
    if (survey->has_strong_encryption)
        fact(context, "encryption", "PKWARE strong encryption, not supported");
    if (survey->has_aes)
        describe_aes(host, fact, context);
}

VfsStatus archive_describe(VfsHandle *container, VfsFactFunction *fact, void *context)
{
    ZipArchive archive = {0};
    Survey survey = {.naming = &archive.naming};
    const ZipEnd *end = &archive.directory.end;
    VfsStatus status = archive_load(&archive, NULL, container);
    if (status == VFS_OK)
        status = directory_walk(&archive.directory, survey_record, &survey);
    if (status == VFS_OK) {
        vfs_catalog_describe(&archive.catalog, fact, context);
        vfs_doubts_describe(&archive.doubts, fact, context);
        vfs_tell_number(fact, context, "file bytes", survey.raw_bytes);
        vfs_tell_number(fact, context, "zip bytes", end->file_bytes);
        if (end->shift > 0 && end->shift <= INT64_MAX)
            vfs_tell_number(fact, context, "starts at", end->shift);
        fact(context, "zip64", end->is_zip64 ? "yes" : "no");
        describe_needs(container->host, &survey, fact, context);
    }
    archive_unload(&archive);
    return status;
}

/* ---- Verifying ---- */

static VfsStatus verify_record(void *context, const ZipRecord *record)
{
    const Verification *verification = context;
    if (verification->was_read[record_number(record->key)])
        return VFS_OK;
    char scratch[NAME_SCRATCH_BYTES];
    ZipName name = record_name(&verification->archive->naming, record, scratch);
    if (name.is_folder)
        return VFS_OK;
    ZipEntry entry = {0};
    VfsStatus status = archive_open_entry(verification->archive, record->key, &entry);
    size_t got = 0;
    for (uint64_t offset = 0; status == VFS_OK && offset < entry.size; offset += got)
        status = entry_read(&entry, true, offset, verification->buffer, VERIFY_BYTES, &got);
    entry_close(&entry);
    if (status == VFS_OK)
        return VFS_OK;
    return vfs_explain(entry.host, status, "%.*s", (int)name.path.left,
                       (const char *)name.path.next);
}

/* The core has read the files, but not links or shadowed entries. */
static void mark_files_read(const ZipArchive *archive, bool *was_read)
{
    for (size_t i = 0; i < archive->catalog.entry_count; i++) {
        const VfsCatalogEntry *listed = &archive->catalog.entries[i];
        if (listed->kind == VFS_KIND_FILE)
            was_read[record_number(listed->value)] = true;
    }
}

VfsStatus archive_verify(ZipArchive *archive)
{
    const ZipDirectory *directory = &archive->directory;
    const VfsHost *host = directory->container->host;
    if (directory->end.end_offset > directory->end.file_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the zip is truncated inside its comment");
    Verification verification = {
        .archive = archive,
        .was_read = vfs_allocate_zeroed(host, directory_capacity(directory) + 1, sizeof(bool)),
        .buffer = vfs_allocate(host, VERIFY_BYTES)};
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (verification.was_read && verification.buffer) {
        mark_files_read(archive, verification.was_read);
        status = directory_walk(directory, verify_record, &verification);
    }
    host->release(host, verification.was_read);
    host->release(host, verification.buffer);
    return status;
}
