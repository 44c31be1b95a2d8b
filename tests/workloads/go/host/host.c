/* Plays the scenes of the Go library that it is linked with. */
#include <stdio.h>

void playScenes(char *words);

int main(int argc, char **argv)
{
    char words[1024] = "";
    for (int i = 1, at = 0; i < argc && at < (int)sizeof words; i++)
        at += snprintf(words + at, sizeof words - at, "%s ", argv[i]);
    playScenes(words);
    return 0;
}
