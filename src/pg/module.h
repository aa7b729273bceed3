#pragma once

namespace er::pg {

// Throws unless the database's SQL routines are of this library's release. They differ from the installation of a
// release until ALTER EXTENSION UPDATE.
void require_updated_extension();

}  // namespace er::pg
