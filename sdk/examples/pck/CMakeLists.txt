# cmake -B build && cmake --build build && vfs -c build/vfs.conf -m game.pck test-device tree
cmake_minimum_required(VERSION 3.20)
project(pck C)

find_package(vfs 0.2 REQUIRED)
vfs_add_plugin(pck pck.c)

file(GENERATE OUTPUT "$<TARGET_FILE_DIR:pck>/vfs.conf"
     CONTENT "[plugins]\nload = disk, ./$<TARGET_FILE_NAME:pck>\n")
