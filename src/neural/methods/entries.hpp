#pragma once

#include "kan/neural/catalogue.hpp"

namespace kan {

MethodEntry best_entry();
MethodEntry ewc_entry();
MethodEntry hat_entry();
MethodEntry joint_entry();
MethodEntry kan_entry();
MethodEntry kan_random_entry();
MethodEntry ncl_entry();
MethodEntry one_entry();
MethodEntry owm_entry();
MethodEntry srk_entry();

/// For MethodEntry::make.
template <typename Type, auto... Choices>
std::unique_ptr<Method> make_method(const Settings& settings) {
  return std::make_unique<Type>(settings, Choices...);
}

}  // namespace kan
