#pragma once

#include "base/files.hpp"

namespace kan {

struct EncoderFolder {
  Path path;
  std::string place;    ///< how a model records it: the hub's name, or the folder's full path
  std::string commit;   ///< of the hub's repository; empty for a folder
  int usual_layer = 0;  ///< that of the word which named it, if it has one
  Path update = {};
};

struct WantedEncoder {
  /// A folder, a known encoder's word, or a model of the Hugging Face hub as NAME or NAME@REVISION.
  /// Empty for the default. +UPDATE may follow.
  std::string name;
  std::string commit = {};  ///< if given, it takes the revision's place
  /// Cached files are hashed, and fetched again if they are damaged or missing. A caller that
  /// compares the encoder's fingerprint can do without, which is quicker.
  bool verify = true;
  bool all_layers = false;  ///< those above `encoder.layer` are loaded too
  /// Models up to format 4 read only the tokeniser's main file. One that learned so goes on so.
  bool main_file_only = false;
};

/// A model of the hub is fetched into the cache of the hub's own client, unless it is there
/// already. Throws InputError.
EncoderFolder find_encoder(const WantedEncoder& wanted);

}  // namespace kan
