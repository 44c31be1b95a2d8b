/* Prints whether the kernel has bpf(), by asking for a command that does not exist. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    puts(syscall(SYS_bpf, -1, NULL, 0) < 0 && errno == ENOSYS ? "no bpf()" : "has bpf()");
    return 0;
}
