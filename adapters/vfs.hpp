// libvfs for C++11. Files, blobs and listings free themselves, and move but do not copy.
//
// Nothing throws but the allocation of a System: calls return the VfsStatus of the C function of
// the same name, which vfs.h describes. `get()` gives the C object, for all the rest.
#ifndef VFS_HPP
#define VFS_HPP

#include "vfs.h"

#include <memory>
#include <utility>

namespace libvfs
{

// Owns a C struct whose zeroes are empty.
template <typename Raw, void (*release)(Raw *)> class Owner
{
  public:
    Owner() noexcept : raw_()
    {
    }
    explicit Owner(Raw raw) noexcept : raw_(raw)
    {
    }
    Owner(Owner &&other) noexcept : raw_(other.raw_)
    {
        other.raw_ = Raw();
    }
    Owner &operator=(Owner &&other) noexcept
    {
        Owner taken(std::move(other));
        std::swap(raw_, taken.raw_);
        return *this;
    }
    ~Owner()
    {
        release(&raw_);
    }

  protected:
    Raw raw_;
};

// It may outlive its System, and can take over the blob of an asynchronous load.
class Blob : Owner<VfsBlob, vfs_blob_free>
{
  public:
    using Owner::Owner;
    char *data() const noexcept
    {
        return static_cast<char *>(raw_.data);
    }
    size_t size() const noexcept
    {
        return raw_.size;
    }
    char *begin() const noexcept
    {
        return data();
    }
    char *end() const noexcept
    {
        return data() + size();
    }
};

class Listing : Owner<VfsListing, vfs_listing_free>
{
  public:
    using Owner::Owner;
    size_t size() const noexcept
    {
        return raw_.count;
    }
    const VfsEntry *begin() const noexcept
    {
        return raw_.entries;
    }
    const VfsEntry *end() const noexcept
    {
        return raw_.entries + raw_.count;
    }
};

// Only close() and flush() commit a written file. The destructor discards it, so that an exception
// or an early return leaves the old save and not half of a new one. A file keeps its System alive.
class File
{
  public:
    VfsStatus read(void *buffer, size_t size, size_t *got = nullptr) noexcept
    {
        return vfs_read(get(), buffer, size, got);
    }
    VfsStatus read_at(uint64_t offset, void *buffer, size_t size,
                      size_t *got = nullptr) const noexcept
    {
        return vfs_read_at(get(), offset, buffer, size, got);
    }
    VfsStatus write(const void *buffer, size_t size) noexcept
    {
        return vfs_write(get(), buffer, size);
    }
    VfsStatus flush() noexcept
    {
        return vfs_flush(get());
    }
    VfsStatus seek(int64_t offset, int whence = SEEK_SET) noexcept
    {
        return vfs_seek(get(), offset, whence);
    }
    uint64_t tell() const noexcept
    {
        return vfs_tell(get());
    }
    VfsStatus size(uint64_t &out) const noexcept
    {
        return vfs_size(get(), &out);
    }
    VfsStatus map(const void *&data, size_t &size) const noexcept
    {
        return vfs_map(get(), &data, &size);
    }
    VfsStatus close() noexcept
    {
        // vfs_close takes NULL, but success here would say that a save which never opened was made.
        VfsStatus status = file_ ? vfs_close(file_.release()) : vfs_write(nullptr, nullptr, 0);
        file_.get_deleter().system.reset();
        return status;
    }
    VfsFile *get() const noexcept
    {
        return file_.get();
    }
    explicit operator bool() const noexcept
    {
        return get() != nullptr;
    }

  private:
    friend class System;
    struct Discard {
        std::shared_ptr<Vfs> system;
        void operator()(VfsFile *file) const noexcept
        {
            vfs_discard(file);
        }
    };
    std::unique_ptr<VfsFile, Discard> file_;
};

// Copies share one Vfs. `devices` comes last, since most calls leave it out.
class System
{
  public:
    VfsStatus create(const char *config_path = nullptr)
    {
        Vfs *made = nullptr;
        VfsStatus status = vfs_create(config_path, &made);
        vfs_.reset(made, vfs_destroy);
        return status;
    }
    VfsStatus mount(const char *source, const VfsMountOptions *options = nullptr,
                    VfsMount **out = nullptr) const noexcept
    {
        return vfs_mount(get(), source, options, out);
    }
    VfsStatus unmount(VfsMount *mount) const noexcept
    {
        return vfs_unmount(get(), mount);
    }
    VfsStatus open(const char *path, unsigned mode, File &out,
                   const char *devices = nullptr) const noexcept
    {
        VfsFile *file = nullptr;
        out = File();
        VfsStatus status = vfs_open(get(), devices, path, mode, &file);
        out.file_ = {file, File::Discard{vfs_}};
        return status;
    }
    VfsStatus load(const char *path, Blob &out, const char *devices = nullptr) const noexcept
    {
        VfsBlob blob = VfsBlob();
        VfsStatus status = vfs_load(get(), devices, path, &blob);
        out = Blob(blob);
        return status;
    }
    VfsStatus save(const char *path, const void *data, size_t size,
                   const char *devices = nullptr) const noexcept
    {
        return vfs_save(get(), devices, path, data, size);
    }
    VfsStatus stat(const char *path, VfsStat &out, const char *devices = nullptr) const noexcept
    {
        return vfs_stat(get(), devices, path, &out);
    }
    VfsStatus list(const char *path, Listing &out, const char *devices = nullptr) const noexcept
    {
        return fill(vfs_list, path, out, devices);
    }
    VfsStatus glob(const char *pattern, Listing &out, const char *devices = nullptr) const noexcept
    {
        return fill(vfs_glob, pattern, out, devices);
    }
    Vfs *get() const noexcept
    {
        return vfs_.get();
    }

  private:
    VfsStatus fill(decltype(vfs_list) call, const char *path, Listing &out,
                   const char *devices) const noexcept
    {
        VfsListing listing = VfsListing();
        VfsStatus status = call(get(), devices, path, &listing);
        out = Listing(listing);
        return status;
    }
    std::shared_ptr<Vfs> vfs_;
};

} // namespace libvfs

#endif
