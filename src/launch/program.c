#include "launch/program.h"

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "spool/program.h"

char *program_find(const char *name)
{
    char path[PATH_MAX];
    return spool_find_program(name, true, path) ? xstrdup(path) : NULL;
}

static bool starts_ranks(const char *name)
{
    static const char *const starters[] = {"mpirun", "mpiexec", "orterun", "prterun", "oshrun", "mpirun_rsh",
                                           "srun",   "aprun",   "jsrun",   "lrun",    "ibrun"};
    size_t length = strcspn(name, "."); /* mpiexec.hydra, mpirun.openmpi */
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (strlen(starters[i]) == length && strncmp(name, starters[i], length) == 0)
            return true;
    return false;
}

void program_advise(const char *name)
{
    char path[PATH_MAX];
    if (!spool_find_program(name, true, path))
        return;
    const char *base = path_base_name(name);
    enum spool_escape obstacle = spool_find_obstacle(path);
    if (starts_ranks(base))
        log_warning("ranks that %s starts on other nodes or through a daemon are not traced; "
                    "put weft after it: %s ... weft [options] -- PROGRAM",
                    base, base);
    else if (obstacle != SPOOL_ESCAPE_NONE)
        log_warning("%s is %s, so weft cannot load its probes into it", path, spool_describe_escape(obstacle));
}
