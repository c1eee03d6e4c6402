#include "check.h"
struct EXPORT Error {
    virtual ~Error();
    int code;
};
struct EXPORT DiskError : Error {
    ~DiskError() override;
};
struct Noisy {
    const char *name;
    ~Noisy() { printf("unwound %s\n", name); }
};
EXPORT void fail(int code), through(void (*)());
