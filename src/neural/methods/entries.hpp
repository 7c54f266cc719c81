#pragma once

#include "kan/neural/catalogue.hpp"

namespace kan {

MethodEntry kan_entry();
MethodEntry ncl_entry();
MethodEntry one_entry();

}  // namespace kan
