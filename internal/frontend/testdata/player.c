// The saver, with a window. It holds still after its first save for as long as standard input is open.
#define main save_for_ever
#include "../../../modules/savedata/testdata/saver.c"
#undef main

int sceVideoOutOpen(int, int, int, void *);

int main(void) {
    sceVideoOutOpen(0xff, 0, 0, 0);
    return save_for_ever();
}
