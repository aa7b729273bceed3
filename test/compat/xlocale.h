// conda's PostgreSQL 18 was configured against an old C library, and includes this header, which is gone since.
#include <locale.h>
