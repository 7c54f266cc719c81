#include "gru/vectors/embed.hpp"

#include "apps/cli/commands.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kan::cli {

int embed(const Job& job, const Path& text, const Path& output) {
  return alone(job, [&] {
    require_readable(text);
    require_hdf5_name(output);
    // Older vectors may be replaced; a model, the text itself or anything else may not.
    if (exists(output) && !is_vector_file(output)) {
      throw InputError("{} exists and is not a vectors file; give -o another name, or remove it",
                       show(output));
    }
    if (output.has_parent_path()) make_folder(output.parent_path());
    const Conversion done = convert_vectors(text, output);
    if (done.repeated > 0) {
      log::warn("{} stood in the file before; the first vector of each is used",
                count_of(done.repeated, "word"));
    }
    print(fmt::format("{}: {} of width {}\n", show(output), count_of(done.words, "vector"),
                      done.width));
  });
}

}  // namespace kan::cli
