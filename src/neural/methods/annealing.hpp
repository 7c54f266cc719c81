#pragma once

namespace kan {

/// The sharpness of a soft mask, which rises from 1 / s_max to s_max over each epoch's batches.
inline double annealed_sharpness(double s_max, int batch, int batches) {
  if (batches == 1) return s_max;
  return 1 / s_max + (s_max - 1 / s_max) * batch / (batches - 1);
}

}  // namespace kan
