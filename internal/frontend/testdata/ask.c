// Asks for a line of text, and prints it.
#include "check.h"
int sceVideoOutOpen(int, int, int, void *), sceImeDialogInit(void *, void *), sceImeDialogGetStatus(void);

int main(int argc, char **argv) {
    static u16 text[9] = u"Ar";
    u64 param[12] = {[4] = 8UL << 32, [5] = (u64)text, [9] = (u64)u"Na\x1bme"};
    sceVideoOutOpen(0xff, 0, 0, 0);
    sceImeDialogInit(param, 0);
    while (sceImeDialogGetStatus() == 1) sceKernelUsleep(10000);
    for (u16 *c = text; *c; c++) printf("%c", *c);
    printf(".\n");
    return 0;
}
