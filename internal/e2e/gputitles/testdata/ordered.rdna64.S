#include "ordered.rdna.S"
