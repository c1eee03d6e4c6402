// Asks an X window to close, as a window manager does when its button is clicked.
#include <X11/Xlib.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    Display *display = XOpenDisplay(0);
    XEvent event = {.xclient = {.type = ClientMessage, .window = atol(argv[1]), .format = 32}};
    event.xclient.message_type = XInternAtom(display, "WM_PROTOCOLS", False);
    event.xclient.data.l[0] = XInternAtom(display, "WM_DELETE_WINDOW", False);
    XSendEvent(display, event.xclient.window, False, 0, &event);
    return XCloseDisplay(display);
}
