// What the game and its shaders agree on. It reads as C, C++ and GLSL.

struct Frame {
    vec4 eye;                // w is 1, or -1 to draw the sea's reflection
    vec4 right, up, forward; // the first two are scaled by the focal length; their w are how far the ship moved in x and y
    vec4 clock;              // seconds, the distance flown (wrapped), the step's length in seconds and in metres
    vec4 ship;               // w is the engines' power
    vec4 screen;             // the sun's place from 0 to 1, and the size of a texel of the first texture
    vec4 flash;              // a colour for the screen's edges
};

// Directions to the sky are given as x and y at z = 1. The sky's texture reaches this far from the middle of the horizon.
#define SKY_WIDTH 1.25f
#define SKY_HEIGHT 0.625f
#define SUN_X 0.21f
#define SUN_Y 0.105f

#define SEA_PERIOD 480.0f // metres, after which the sea and the land repeat
#define PARTICLES 512
#define EMITTERS 8
#define GLYPH_COLUMNS 16
#define GLYPH_ROWS 4
