/* starter WAY keep|clear PROGRAM WORD WORD: starts a program by that function, with its environment or with none. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(way) (strcmp(argv[1], way) == 0)

int main(int argc, char **argv)
{
    if (argc != 6)
        return 0;
    char **words = argv + 3, command[4096];
    snprintf(command, sizeof command, "'%s' %s %s", words[0], words[1], words[2]);
    if (strcmp(argv[2], "clear") == 0)
        environ = (char **)calloc(1, sizeof *environ);

    if (IS("system"))
        return system(command) != 0; /* NOLINT(cert-env33-c) */
    if (IS("popen"))
        return pclose(popen(command, "w")) != 0; /* NOLINT(cert-env33-c) */
    pid_t child;
    if (IS("posix_spawnp"))
        return posix_spawnp(&child, words[0], NULL, NULL, words, environ) != 0 || wait(NULL) != child;
    if (IS("execl"))
        execl(words[0], words[0], words[1], words[2], NULL);
    if (IS("execle"))
        execle(words[0], words[0], words[1], words[2], NULL, environ);
    if (IS("execlp"))
        execlp(words[0], words[0], words[1], words[2], NULL);
    if (IS("execvp"))
        execvp(words[0], words);
    if (IS("fexecve"))
        fexecve(open(words[0], O_RDONLY), words, environ);
    if (IS("execveat"))
        execveat(open(words[0], O_PATH), "", words, environ, AT_EMPTY_PATH);
    return 1;
}
