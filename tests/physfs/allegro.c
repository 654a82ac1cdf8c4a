/* Stands in for a game on Allegro's PhysicsFS addon. It lists the pictures in an archive, saves a
 * copy of each, and shows the copies side by side until it is killed. */
#include <allegro5/allegro.h>
#include <allegro5/allegro_image.h>
#include <allegro5/allegro_physfs.h>
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool has_worked, const char *step)
{
    if (has_worked)
        return;
    (void)fprintf(stderr, "cannot %s\n", step);
    exit(EXIT_FAILURE);
}

static void mount_files(const char *program, const char *archive)
{
    require(PHYSFS_init(program), "start PhysicsFS");
    const char *saves = PHYSFS_getPrefDir("libvfs", "allegro");
    require(saves && PHYSFS_setWriteDir(saves), "set the write folder");
    require(PHYSFS_mount(saves, NULL, true), "mount the write folder");
    require(PHYSFS_mount(archive, NULL, true), "mount the archive");
    al_set_physfs_file_interface();
}

/* The context is the picture's left edge, which moves on to the next one's. */
static int draw_saved_copy(ALLEGRO_FS_ENTRY *entry, void *context)
{
    float *left = context;
    ALLEGRO_BITMAP *original = al_load_bitmap(al_get_fs_entry_name(entry));
    require(original != NULL, "load a picture");
    require(al_save_bitmap("copy.png", original), "save a copy");
    ALLEGRO_BITMAP *copy = al_load_bitmap("copy.png");
    require(copy != NULL, "load the copy");

    al_draw_bitmap(copy, *left, 0, 0);
    *left += (float)al_get_bitmap_width(copy);
    al_destroy_bitmap(copy);
    al_destroy_bitmap(original);
    return ALLEGRO_FOR_EACH_FS_ENTRY_OK;
}

int main(int argc, char **argv)
{
    require(argc == 2, "run without an archive");
    require(al_init() && al_init_image_addon(), "start Allegro");
    require(al_create_display(600, 300) != NULL, "open a window");
    mount_files(argv[0], argv[1]);

    ALLEGRO_FS_ENTRY *folder = al_create_fs_entry("pictures");
    for (;;) {
        float left = 0;
        int result = al_for_each_fs_entry(folder, draw_saved_copy, &left);
        require(result == ALLEGRO_FOR_EACH_FS_ENTRY_OK, "list the pictures");
        al_flip_display();
        al_rest(1);
    }
}
