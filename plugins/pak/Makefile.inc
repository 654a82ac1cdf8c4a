if BUILD_PAK
modules += plugins/pak.la
plugins_pak_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_pak_la_CPPFLAGS = $(AM_CPPFLAGS) $(PAK_CFLAGS)
plugins_pak_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
plugins_pak_la_LIBADD = $(PAK_LIBS) sdk/libcatalog.la
plugins_pak_la_SOURCES = \
    %D%/packer/supply.c \
    %D%/block.c %D%/codec_pool.c %D%/content_id.c %D%/entries.c %D%/file.c %D%/format.c \
    %D%/format.h %D%/hash.c %D%/hash.h %D%/inspect.c %D%/lineage.c %D%/locate.c %D%/map.c \
    %D%/packer/compact.c %D%/packer/compare.c %D%/packer/dependents.c %D%/packer/duplicates.c \
    %D%/packer/budget.c \
    %D%/packer/encode.c %D%/packer/encoder.c %D%/packer/in_place.c %D%/packer/lineage.c \
    %D%/packer/litter.c %D%/packer/overwriting.c %D%/packer/pack.c %D%/packer/packer.h \
    %D%/packer/patch/anchors.c %D%/packer/patch/choice.c %D%/packer/patch/copies.c \
    %D%/packer/patch/differences.c %D%/packer/patch/list.c %D%/packer/patch/old_files.c \
    %D%/packer/patch/patcher.c %D%/packer/patch/patcher.h %D%/packer/patch/segments.c \
    %D%/packer/patch/sources.c %D%/packer/portability.c %D%/packer/previous.c \
    %D%/packer/protection.c %D%/packer/reuse.c %D%/packer/rules.c %D%/packer/scan.c \
    %D%/packer/scan_ahead.c %D%/packer/scan_ahead.h \
    %D%/packer/source.c %D%/packer/tail.c %D%/packer/write_data.c %D%/packer/write_index.c \
    %D%/pages.c %D%/pak.c %D%/patch/cache.c %D%/patch/contents.c %D%/patch/differences.c \
    %D%/patch/differences.h %D%/patch/keys.c %D%/patch/list.c %D%/patch/patch.h \
    %D%/patch/rebuild.c %D%/patch/trace.c %D%/patch/varint.h %D%/patch/version2.c %D%/planes.c \
    %D%/planes.h %D%/reader.h %D%/records.c %D%/v1/device.c %D%/v1/inspect.c %D%/v1/list_file.c \
    %D%/v1/md5.c %D%/v1/md5.h %D%/v1/names.c %D%/v1/reader.h %D%/v1/table.c %D%/v1/table.h \
    %D%/v1/v1.h %D%/v1/write.c %D%/verify.c %D%/walk.c
endif
