include_HEADERS += \
    %D%/vfs_lineage.h \
    %D%/vfs_bytes.h %D%/vfs_codec.h %D%/vfs_hash.h %D%/vfs_host_path.h %D%/vfs_method.h \
    %D%/vfs_option.h \
    %D%/vfs_platform.h %D%/vfs_plugin.h %D%/vfs_table.h %D%/vfs_text.h %D%/vfs_types.h \
    %D%/vfs_path.h %D%/vfs_url.h %D%/vfs_watch.h
