/* A 32-bit x86 program that needs no 32-bit libraries. It spins in inner(), and exits with 7. */

__attribute__((noinline)) static void inner(void)
{
    for (volatile int i = 0; i < 200000000; i++)
        ;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
void _start(void)
{
    inner();
    __asm__ volatile("int $0x80" : : "a"(1), "b"(7));
}
