if BUILD_PAK
plugin_LTLIBRARIES += plugins/pak.la
plugins_pak_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_pak_la_CPPFLAGS = $(AM_CPPFLAGS) $(PAK_CFLAGS)
plugins_pak_la_CFLAGS = $(AM_CFLAGS) $(LTO_CFLAGS)
plugins_pak_la_LIBADD = $(PAK_LIBS) plugins/common/libcatalog.la
plugins_pak_la_SOURCES = \
    %D%/codec_pool.c %D%/delta.c %D%/file.c %D%/format.c %D%/format.h %D%/index.c %D%/inspect.c \
    %D%/locate.c %D%/packer/compare.c %D%/packer/delta.c %D%/packer/dependents.c \
    %D%/packer/duplicates.c \
    %D%/packer/encode.c %D%/packer/in_place.c %D%/packer/overwriting.c %D%/packer/litter.c \
    %D%/packer/pack.c \
    %D%/packer/packer.h %D%/packer/portability.c %D%/packer/previous.c %D%/packer/protection.c \
    %D%/packer/rules.c %D%/packer/scan.c %D%/packer/source.c %D%/packer/tail.c \
    %D%/packer/write_data.c %D%/packer/write_index.c %D%/pak.c %D%/planes.c \
    %D%/planes.h %D%/reader.h %D%/v1/device.c %D%/v1/inspect.c %D%/v1/list_file.c %D%/v1/md5.c \
    %D%/v1/md5.h %D%/v1/names.c %D%/v1/reader.h %D%/v1/table.c %D%/v1/table.h %D%/v1/v1.h \
    %D%/v1/write.c %D%/verify.c %D%/verify_names.c
endif

include_HEADERS += %D%/vfs_pak.h
