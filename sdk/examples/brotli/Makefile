# `make` builds the plugin, and `make check` runs the rules for a codec and for a filter.
PACKAGES = vfs-sdk libbrotlienc libbrotlidec
CFLAGS ?= -O2

brotli.so: brotli.c
	$(CC) $(CFLAGS) -shared -fPIC brotli.c $$(pkg-config --cflags --libs $(PACKAGES)) -o $@

check: brotli.so
	vfs -c vfs.conf test-device brotli
	vfs -c vfs.conf test-device brotli:memory

.PHONY: check
