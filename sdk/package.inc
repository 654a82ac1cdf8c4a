# What is installed for other projects to build against, besides the headers.
pkgconfig_DATA += %D%/vfs-sdk.pc

cmakedir = $(libdir)/cmake/vfs
cmake_DATA = %D%/cmake/vfsConfig.cmake %D%/cmake/vfsConfigVersion.cmake
dist_cmake_DATA = %D%/cmake/vfsFunctions.cmake %D%/cmake/vfsPack.cmake
EXTRA_DIST += %D%/cmake/vfsConfig.cmake.in
CLEANFILES += %D%/cmake/vfsConfig.cmake

# configure would leave ${prefix} in these paths.
%D%/cmake/vfsConfig.cmake: %D%/cmake/vfsConfig.cmake.in Makefile
	$(AM_V_GEN)sed -e 's|[@]includedir@|$(includedir)|' -e 's|[@]libdir@|$(libdir)|' \
	    -e 's|[@]bindir@|$(bindir)|' -e 's|[@]plugindir@|$(plugindir)|' \
	    -e 's|[@]ICONV_LIBS@|$(ICONV_LIBS)|' -e 's|[@]builds_shared@|$(builds_shared)|' \
	    -e "s|[@]STATIC_LIBS@|$$(echo $(STATIC_LIBS))|" \
	    $(srcdir)/%D%/cmake/vfsConfig.cmake.in >$@

templatedir = $(pkgdatadir)/template
dist_template_DATA = %D%/template/CMakeLists.txt %D%/template/mydevice.c

sdkexampledir = $(pkgdatadir)/examples/devices
dist_sdkexample_DATA = \
    %D%/examples/cartridge.c %D%/examples/grp.c %D%/examples/rle.c %D%/examples/xor.c

brotliexampledir = $(sdkexampledir)/brotli
dist_brotliexample_DATA = \
    %D%/examples/brotli/Makefile %D%/examples/brotli/brotli.c %D%/examples/brotli/vfs.conf

pckexampledir = $(sdkexampledir)/pck
dist_pckexample_DATA = %D%/examples/pck/CMakeLists.txt %D%/examples/pck/pck.c

sqliteexampledir = $(sdkexampledir)/sqlite
dist_sqliteexample_DATA = %D%/examples/sqlite/Makefile %D%/examples/sqlite/sqlite.c

# The manual is installed with its links to headers and examples pointing to the installed ones.
manualdir = $(pkgdatadir)/docs
manual_pages = *.md */*.md pictures/*.svg
install-data-local: install-manual
uninstall-local: uninstall-manual
.PHONY: install-manual uninstall-manual

# Links stay relative, so that the installed tree can be moved.
install-manual:
	headers='$(includedir)'; shared='$(pkgdatadir)'; up=; \
	while test "$${headers#"$$shared"/}" = "$$headers" && test "$${shared%/*}" != "$$shared"; do \
	    shared=$${shared%/*}; up=../$$up; \
	done; \
	headers=$$up$${headers#"$$shared"/}; \
	for page in $$(cd $(srcdir)/docs && echo $(manual_pages)); do \
	    $(MKDIR_P) "$(DESTDIR)$(manualdir)/$$(dirname $$page)" && \
	    sed -E -e 's#\]\(((\.\./)+)sdk/examples/#](\1examples/devices/#g' \
	        -e 's#\]\(((\.\./)+)(sdk|include|adapters|plugins/update)/#](\1'"$$headers"'/#g' \
	        $(srcdir)/docs/$$page >"$(DESTDIR)$(manualdir)/$$page" && \
	    chmod 644 "$(DESTDIR)$(manualdir)/$$page" || exit; \
	done

uninstall-manual:
	for page in $$(cd $(srcdir)/docs && echo $(manual_pages)); do \
	    rm -f "$(DESTDIR)$(manualdir)/$$page"; \
	done
