#include "platform.h"
#include "vfs_host_path.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TYPED_UNITS 8192
#define MAX_BYTES_PER_UNIT 3

static UINT old_code_page;

static HANDLE handle_of(FILE *stream)
{
    return GetStdHandle(stream == stdin    ? STD_INPUT_HANDLE
                        : stream == stdout ? STD_OUTPUT_HANDLE
                                           : STD_ERROR_HANDLE);
}

/* The code page belongs to the console, which outlives us. */
static void restore_console(void)
{
    (void)fflush(NULL);
    SetConsoleOutputCP(old_code_page);
}

static BOOL WINAPI restore_on_interruption(DWORD event)
{
    (void)event;
    SetConsoleOutputCP(old_code_page);
    return FALSE;
}

static void prepare_streams(void)
{
    if (!platform_is_terminal(stdin)) /* or Ctrl-Z would not end it */
        (void)_setmode(_fileno(stdin), _O_BINARY);
    (void)_setmode(_fileno(stdout), _O_BINARY);
    (void)_setmode(_fileno(stderr), _O_BINARY);
    /* A console must be given whole characters. */
    (void)setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    DWORD mode = 0;
    if (GetConsoleMode(handle_of(stderr), &mode))
        SetConsoleMode(handle_of(stderr), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if ((platform_is_terminal(stdout) || platform_is_terminal(stderr)) &&
        (old_code_page = GetConsoleOutputCP()) != 0 && atexit(restore_console) == 0) {
        SetConsoleCtrlHandler(restore_on_interruption, TRUE);
        SetConsoleOutputCP(CP_UTF8);
    }
}

/* Those that `main` gets are in the system's code page, which loses characters. */
char **platform_start(int *argc, char **argv)
{
    (void)argv;
    prepare_streams();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    if (!wide)
        return NULL;
    size_t count = (size_t)*argc;
    size_t text_bytes = 0;
    for (size_t i = 0; i < count; i++)
        text_bytes += MAX_BYTES_PER_UNIT * wcslen(wide[i]) + 1;
    char **words = calloc(1, (count + 1) * sizeof *words + text_bytes);
    for (size_t i = 0, used = 0; words && i < count; i++) {
        words[i] = (char *)(words + count + 1) + used;
        used += (size_t)WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, words[i],
                                            (int)(text_bytes - used), NULL, NULL);
    }
    LocalFree(wide);
    return words;
}

const char *platform_variable(const char *name)
{
    static char value[MAX_BYTES_PER_UNIT * (UINT16_MAX / 2 + 1)]; /* the most that one can hold */
    wchar_t wide_name[MAX_PATH];
    const wchar_t *wide = vfs_widen(name, wide_name, MAX_PATH) ? _wgetenv(wide_name) : NULL;
    return wide && WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, sizeof value, NULL, NULL)
               ? value
               : NULL;
}

void platform_survive_closed_pipes(void)
{
}

static const char *volatile last_words;

static LONG WINAPI say_last_words(EXCEPTION_POINTERS *exception)
{
    (void)exception;
    DWORD written = 0;
    (void)WriteFile(GetStdHandle(STD_ERROR_HANDLE), last_words, (DWORD)strlen(last_words), &written,
                    NULL);
    return EXCEPTION_CONTINUE_SEARCH;
}

void platform_set_last_words(const char *text)
{
    last_words = text;
    (void)SetUnhandledExceptionFilter(say_last_words);
}

static void CALLBACK miss_deadline(void *text, BOOLEAN has_fired)
{
    (void)has_fired;
    DWORD written = 0;
    (void)WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)strlen(text), &written, NULL);
    (void)TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

void platform_set_deadline(unsigned seconds, const char *text)
{
    static HANDLE timer;
    if (timer)
        (void)DeleteTimerQueueTimer(NULL, timer, NULL);
    timer = NULL;
    void *context = NULL;
    memcpy(&context, &text, sizeof context);
    if (seconds > 0 && seconds < MAXDWORD / 1000)
        (void)CreateTimerQueueTimer(&timer, NULL, miss_deadline, context, seconds * 1000, 0, 0);
}

/* To _isatty, NUL is one too. */
bool platform_is_terminal(FILE *stream)
{
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode);
}

void platform_lock(FILE *stream)
{
    _lock_file(stream);
}

void platform_unlock(FILE *stream)
{
    _unlock_file(stream);
}

static bool reserve(char **line, size_t *capacity, size_t bytes)
{
    if (bytes <= *capacity)
        return true;
    char *larger = realloc(*line, 2 * bytes);
    if (larger) {
        *line = larger;
        *capacity = 2 * bytes;
    }
    return larger != NULL;
}

static bool read_typed_line(char **line, size_t *capacity)
{
    static const wchar_t control_z = 0x1A;
    wchar_t typed[MAX_TYPED_UNITS + 1] = {0};
    DWORD units = 0;
    return ReadConsoleW(handle_of(stdin), typed, MAX_TYPED_UNITS, &units, NULL) && units > 0 &&
           typed[0] != control_z && reserve(line, capacity, MAX_BYTES_PER_UNIT * units + 1) &&
           WideCharToMultiByte(CP_UTF8, 0, typed, -1, *line, (int)*capacity, NULL, NULL);
}

bool platform_read_line(char **line, size_t *capacity)
{
    if (platform_is_terminal(stdin))
        return read_typed_line(line, capacity);
    size_t used = 0;
    for (int byte = 0; byte != '\n' && (byte = getchar()) != EOF;) {
        if (!reserve(line, capacity, used + 2))
            return false;
        (*line)[used++] = (char)byte;
        (*line)[used] = '\0';
    }
    return used > 0;
}

uint64_t platform_bytes_left(FILE *stream)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives a handle as a number */
    HANDLE file = (HANDLE)_get_osfhandle(_fileno(stream));
    LARGE_INTEGER size;
    LARGE_INTEGER position;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileSizeEx(file, &size) ||
        !SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = 0}, &position, FILE_CURRENT))
        return UINT64_MAX;
    return position.QuadPart < size.QuadPart ? (uint64_t)(size.QuadPart - position.QuadPart) : 0;
}

/* Links and junctions stand for another name. Other reparse points, such as a cloud drive's files,
 * do not. */
PlatformEntry platform_examine(const char *host_path)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    PlatformEntry entry = {0};
    if (!vfs_path_to_windows(host_path, wide))
        return entry;
    HANDLE file = CreateFileW(
        wide, FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
        OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return entry;
    entry.name_count = 1;
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileInformationByHandle(file, &facts) && facts.nNumberOfLinks > 1)
        entry.name_count = facts.nNumberOfLinks;
    FILE_ATTRIBUTE_TAG_INFO tag;
    if (GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag))
        entry.is_link = (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                        IsReparseTagNameSurrogate(tag.ReparseTag);
    CloseHandle(file);
    return entry;
}
