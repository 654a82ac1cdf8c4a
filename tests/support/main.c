/* Runs the registered tests: all of them, or those whose names contain a word of $VFS_TEST_ONLY.
 *
 * Each has a process of its own, so a crash or a sanitizer's report fails that test alone, and none
 * inherits another's threads, limits or memory. $VFS_TEST_JOBS run at a time. */
#include "runner.h"
#include "vfs_host_path.h"

#include <stdarg.h>
#include <time.h>

#define MAX_TESTS 2048

typedef struct Test {
    char suite[64];
    const char *name;
    void (*body)(void);
    intptr_t process; /* while it runs */
    const char *folder;
    double start_seconds;
} Test;

typedef struct Tally {
    unsigned passed;
    unsigned failed;
    unsigned skipped;
} Tally;

static Test tests[MAX_TESTS];
static size_t test_count;
static bool is_skipped;

void test_register(const char *file, const char *name, void (*body)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    Test *test = &tests[test_count++];
    *test = (Test){.name = name, .body = body};
    for (const char *inner; (inner = strstr(file, "tests/")) != NULL;)
        file = inner + strlen("tests/");
    (void)snprintf(test->suite, sizeof test->suite, "%.*s", (int)strcspn(file, "."), file);
}

bool test_skip(const char *reason)
{
    printf("    needs %s\n", reason);
    return is_skipped = true;
}

int test_abandon(const char *reason)
{
    test_skip(reason);
    (void)fflush(stdout);
    _Exit(EXIT_TEST_SKIPPED);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    CU_assertImplementation(CU_FALSE, (unsigned)line, message, file, "", CU_TRUE);
    abort();
}

static void write_empty_config(void)
{
    if (!exists("vfs.conf")) /* a second process of the test finds one */
        write_config("");
}

void run_in_this_process(size_t number)
{
    const Test *test = &tests[number];
    if (CU_initialize_registry() != CUE_SUCCESS)
        abort();
    CU_pSuite suite = CU_add_suite_with_setup_and_teardown(test->suite, NULL, NULL,
                                                           write_empty_config, destroy_adopted);
    if (!CU_add_test(suite, test->name, test->body) || CU_run_all_tests() != CUE_SUCCESS)
        abort();
    /* The run functions return success even when tests fail. */
    for (CU_pFailureRecord record = CU_get_failure_list(); record; record = record->pNext)
        printf("    %s:%u: %s\n", record->strFileName, record->uiLineNumber, record->strCondition);
    (void)fflush(stdout);
    if (CU_get_number_of_failure_records() > 0)
        _Exit(EXIT_TEST_FAILED); /* what it leaked by stopping halfway is no news */
    CU_cleanup_registry();
    scratch_free_all();
    exit(is_skipped ? EXIT_TEST_SKIPPED : EXIT_TEST_PASSED);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void start_test(Test *test, const char *root)
{
    test->start_seconds = seconds_now();
    test->folder = text("%s/%td", root, test - tests);
    test->process =
        runner_start((size_t)(test - tests), test->folder, text("%s.log", test->folder));
}

static const char *count_verdict(int code, const char *accident, Tally *tally)
{
    if (code == EXIT_TEST_PASSED) {
        tally->passed++;
        return "passed";
    }
    if (code == EXIT_TEST_SKIPPED) {
        tally->skipped++;
        return "skipped";
    }
    tally->failed++;
    if (accident)
        return text("FAILED: %s", accident);
    return code == EXIT_TEST_FAILED ? "FAILED" : text("FAILED: exit status %d", code);
}

/* Waits for any test, and shows its verdict and all that it printed. */
static void finish_a_test(Tally *tally)
{
    int code = -1;
    const char *accident = NULL;
    Test *test = tests + test_count;
    while (test == tests + test_count) { /* an `exec` may have left us other children */
        intptr_t process = runner_wait(&code, &accident);
        for (test = tests; test < tests + test_count && test->process != process;)
            test++;
    }
    test->process = 0;
    double seconds = seconds_now() - test->start_seconds;
    printf("%s: %s ... %s%s\n", test->suite, test->name, count_verdict(code, accident, tally),
           seconds > 1 ? text(" (%.1f s)", seconds) : "");
    FILE *output = vfs_open_host_stream(text("%s.log", test->folder), 'r');
    for (int byte; output && (byte = getc(output)) != EOF;)
        putchar(byte);
    if (output)
        (void)fclose(output);
    (void)fflush(stdout); /* or the next child would print it again */
    remove_tree(test->folder);
}

/* One more than the processors, since many tests wait for the drive. */
static long job_count(void)
{
    const char *wanted = getenv("VFS_TEST_JOBS");
    long count = wanted ? strtol(wanted, NULL, 10) : runner_processor_count() + 1;
    return count > 0 ? count : 1;
}

static bool is_chosen(const Test *test, const char *words)
{
    if (!words || !words[0])
        return true;
    while (words[0]) {
        size_t word_bytes = strcspn(words, " ");
        const char *word = text("%.*s", (int)word_bytes, words);
        if (word_bytes > 0 && (strstr(test->name, word) || strstr(test->suite, word)))
            return true;
        words += word_bytes + strspn(words + word_bytes, " ");
    }
    return false;
}

int main(int argc, char **argv)
{
    const char *only = getenv("VFS_TEST_ONLY");
    char root[VFS_MAX_PATH_BYTES];
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    runner_prepare(argc, argv, root);
    Tally tally = {0};
    long jobs = job_count();
    long running = 0;
    for (Test *test = tests; test < tests + test_count; test++) {
        if (!is_chosen(test, only))
            continue;
        start_test(test, root);
        if (++running == jobs) {
            finish_a_test(&tally);
            running--;
        }
    }
    while (running-- > 0)
        finish_a_test(&tally);
    remove_tree(root);
    printf("%u passed, %u failed, %u skipped\n", tally.passed, tally.failed, tally.skipped);
    return tally.failed == 0 && tally.passed + tally.skipped > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
