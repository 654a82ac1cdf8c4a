# Needs the SDK and SQLite, both found by pkg-config.
sqlite.so: sqlite.c
	$(CC) $(CFLAGS) -shared -fPIC $$(pkg-config --cflags vfs-sdk sqlite3) sqlite.c -o $@ \
	    $$(pkg-config --libs sqlite3)
