#include "tls.h"

#include "leaf.h"

void *rtld_tls_get_addr(const uint64_t *index) {
    char **vector = LEAF_THREAD(char **, RTLD_VECTOR_OFFSET);
    char *block = vector && index[0] < RTLD_MODULES ? vector[index[0]] : 0;
    return block ? block + index[1] : LEAF_SLOW(rtld_tls_get_addr)(index);
}
