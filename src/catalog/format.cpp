#include "catalog/format.h"

namespace er::catalog {

const Format tables;

}  // namespace er::catalog
