/* Preloaded, it makes a machine seem to have NVIDIA's driver. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int access(const char *name, int type)
{
    return strcmp(name, "/dev/nvidiactl") == 0 ? 0 : faccessat(AT_FDCWD, name, type, 0);
}
