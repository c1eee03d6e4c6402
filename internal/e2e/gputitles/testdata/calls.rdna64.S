#include "calls.rdna.S"
