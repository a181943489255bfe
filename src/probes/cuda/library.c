#include "probes/cuda/library.h"

#include "probes/common/redirect.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATH_VARIABLE "WEFT_CUPTI"
#define OTHER_COPY "set " PATH_VARIABLE " to the path of "

enum { MAX_NEIGHBOURS = 4, NEWEST_MAJOR = 13, OLDEST_MAJOR = 12 };

struct cupti cupti;

struct search {
    cupti_callback *callback;
    char *loaded, *neighbours[MAX_NEIGHBOURS]; /* paths of a CUPTI and of other CUDA libraries in the process */
    int majors[3];                             /* to try in each place; the first is the program's own, or 0 */
    char failure[400];                         /* of the first that was found */
};

const char *library_status_name(int status)
{
    const char *name = NULL;
    return cupti.GetResultString(status, &name) == CU_OK && name ? name : "an unknown error";
}

/* Returns the name of one that is missing, or NULL. */
static const char *find_functions(void *library)
{
    static const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define FUNCTION(name, parameters) {"cupti" #name, (void *)&cupti.name},
        CUPTI_FUNCTIONS(FUNCTION)};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!(*(void **)functions[i].slot = redirect_plain_dlsym(library, functions[i].name)))
            return functions[i].name;
    return NULL;
}

#define FAIL(search, ...) \
    ((search)->failure[0] ? 0 : snprintf((search)->failure, sizeof(search)->failure, __VA_ARGS__), false)

/* This and the other try_ functions return whether the search is over. */
static bool try_file(struct search *search, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL), *subscriber = NULL;
    const char *why_not = library ? NULL : dlerror();
    if (!library)
        return strchr(path, '/') && access(path, F_OK) == 0 &&
               FAIL(search, "%.250s; " OTHER_COPY "another CUPTI", why_not);
    uint32_t version = 0;
    if (find_functions(library) || cupti.GetVersion(&version) != CU_OK)
        return FAIL(search, "%.250s is not a CUPTI that weft can use; " OTHER_COPY "one of CUDA 12 or 13", path);
    if (version < CUPTI_FIRST_VERSION || version >= CUPTI_FIRST_UNKNOWN_VERSION)
        return FAIL(search,
                    "weft does not know the records of %.250s, version %u; " OTHER_COPY "a CUPTI of CUDA 12 or 13",
                    path, version);

    int status = cupti.Subscribe(&subscriber, search->callback, NULL);
    if (status == CU_OK) {
        cupti.subscriber = subscriber;
    } else if (status == CUPTI_HAS_SUBSCRIBER) {
        strcpy(search->failure, "another profiler or a debugger holds CUPTI; run the program without it");
    } else {
        return FAIL(search, "%.200s did not start (%.60s); " OTHER_COPY "a CUPTI that suits the driver and the GPU",
                    path, library_status_name(status));
    }
    return true;
}

/* `folder` holds CUDA's libraries. CUPTI lies among them, or where a wheel or a toolkit keeps it. */
static bool try_near(struct search *search, const char *folder, size_t length, const char *below)
{
    static const char *const places[] = {"", "../../cuda_cupti/lib/", "../extras/CUPTI/lib64/",
                                         "../../../extras/CUPTI/lib64/"};
    for (size_t i = 0; length && i < sizeof search->majors / sizeof *search->majors; i++) {
        for (size_t j = 0; search->majors[i] && j < sizeof places / sizeof *places; j++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%.*s/%s%slibcupti.so.%d", (int)length, folder, below, places[j],
                     search->majors[i]);
            if (try_file(search, path))
                return true;
        }
    }
    return false;
}

static bool try_loader(struct search *search)
{
    for (size_t i = 0; i < sizeof search->majors / sizeof *search->majors; i++) {
        char name[32];
        snprintf(name, sizeof name, "libcupti.so.%d", search->majors[i]);
        if (search->majors[i] && try_file(search, name))
            return true;
    }
    return false;
}

static bool try_toolkit(struct search *search, const char *root)
{
    return root && try_near(search, root, strlen(root), "lib64/");
}

static bool try_library_path(struct search *search, const char *list)
{
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (try_near(search, list, length, ""))
            return true;
    }
    return false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Wheels may add a hash to a library's name. */
static int note_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    const char *name = strrchr(object->dlpi_name, '/'), *suffix = name ? strstr(name, ".so.") : NULL;
    if (!name++)
        return 0;
    if (starts_with(name, "libcupti") && !search->loaded)
        search->loaded = strdup(object->dlpi_name);
    if (!starts_with(name, "libcudart") && !starts_with(name, "libcublas") && !starts_with(name, "libnvrtc"))
        return 0;
    if (suffix && !search->majors[0] && starts_with(name, "libcudart"))
        search->majors[0] = (int)strtol(suffix + strlen(".so."), NULL, 10);
    for (size_t i = 0; i < MAX_NEIGHBOURS; i++) {
        if (!search->neighbours[i]) {
            search->neighbours[i] = strndup(object->dlpi_name, (size_t)(name - 1 - object->dlpi_name));
            break;
        }
    }
    return 0;
}

/* The program's own copy goes first: it suits the program's CUDA, and a second one could clash with it. */
static bool try_everywhere(struct search *search)
{
    dl_iterate_phdr(note_object, search);
    if (search->loaded && try_file(search, search->loaded))
        return true;
    for (size_t i = 0; i < MAX_NEIGHBOURS && search->neighbours[i]; i++)
        if (try_near(search, search->neighbours[i], strlen(search->neighbours[i]), ""))
            return true;
    return try_library_path(search, getenv("LD_LIBRARY_PATH")) || try_toolkit(search, getenv("CUDA_HOME")) ||
           try_toolkit(search, getenv("CUDA_PATH")) || try_loader(search) || try_toolkit(search, "/usr/local/cuda");
}

static void after_fork_in_child(void)
{
    cupti.is_forked = true;
}

bool library_subscribe(cupti_callback *callback)
{
    struct search search = {.callback = callback, .majors = {0, NEWEST_MAJOR, OLDEST_MAJOR}};
    const char *chosen = getenv(PATH_VARIABLE);
    if (!chosen || !*chosen)
        try_everywhere(&search);
    else if (!try_file(&search, chosen))
        (void)FAIL(&search, "there is no %.250s; " OTHER_COPY "libcupti.so", chosen);
    free(search.loaded);
    for (size_t i = 0; i < MAX_NEIGHBOURS; i++)
        free(search.neighbours[i]);

    if (cupti.subscriber)
        pthread_atfork(NULL, NULL, after_fork_in_child);
    else
        recorder_notice("CUDA was not traced: %s",
                        search.failure[0]
                            ? search.failure
                            : "no CUPTI was found; install the CUDA toolkit's or pip's nvidia-cuda-cupti, "
                              "and " OTHER_COPY "its libcupti.so");
    return cupti.subscriber;
}
