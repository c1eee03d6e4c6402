#include <stdint.h>

#define RTLD_VECTOR_OFFSET 8
#define RTLD_MODULES 1024

void *rtld_tls_get_addr(const uint64_t *index);
