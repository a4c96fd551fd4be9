#pragma once

#include "compiler/driver/pipeline.h"

namespace tileproof {

/// The same pass, except that it gives its input back unless its result fits and takes no more modelled cycles. Both
/// are priced as `-O1` would finish them: a planned graph is lowered and taken through the tile passes, and a tile
/// program is placed. A result that fits beats an input that does not. Nothing is priced if nothing has changed.
Pass only_if_it_pays(Pass pass);

}  // namespace tileproof
