//===- WriteFiles.cpp - Writes several files, or none ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Support/Array.h"
#include "tensorx/Support/Tool.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace mlir;
using namespace mlir::tx;
namespace fs = llvm::sys::fs;

namespace {
/// A file that is written beside its place, and moved there at the end.
class Output {
public:
  Output() = default;
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;
  ~Output() {
    if (temporary)
      llvm::consumeError(temporary->discard());
  }

  /// A device or a pipe cannot be replaced, and is written directly.
  std::error_code open(const std::string &given) {
    fs::file_status status;
    bool exists = !fs::status(given, status);
    if (fs::is_directory(status) || given.empty() || given.back() == '/')
      return std::make_error_code(std::errc::is_a_directory);
    std::error_code error;
    if (given == "-" || (exists && !fs::is_regular_file(status))) {
      stream.emplace(given, error);
      return error;
    }
    // Write through a link, and not over it.
    path = std::filesystem::weakly_canonical(
        std::filesystem::absolute(given, error), error);
    if (!error && exists)
      error = fs::access(path, fs::AccessMode::Write);
    if (error)
      return error;
    SmallString<128> model = llvm::sys::path::parent_path(path);
    llvm::sys::path::append(model, ".tensorx-%%%%%%%%");
    llvm::Expected<fs::TempFile> created = fs::TempFile::create(model);
    if (!created)
      return llvm::errorToErrorCode(created.takeError());
    temporary = std::move(*created);
    stream.emplace(temporary->FD, /*shouldClose=*/false);
    return exists ? fs::setPermissions(temporary->FD, status.permissions())
                  : error;
  }

  std::error_code write(function_ref<void(raw_ostream &)> emit) {
    emit(*stream);
    stream->flush();
    std::error_code error = stream->error();
    stream->clear_error();
    stream.reset();
    return error;
  }

  std::error_code keep() {
    if (!temporary)
      return {};
    return llvm::errorToErrorCode(
        std::exchange(temporary, std::nullopt)->keep(path));
  }

  /// Empty for a device or a pipe.
  std::string path;

private:
  std::optional<fs::TempFile> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
};
} // namespace

llvm::Error tx::writeFiles(ArrayRef<std::string> paths,
                           function_ref<void(size_t, raw_ostream &)> emit) {
  std::vector<Output> outputs(paths.size());
  llvm::StringSet<> places;
  for (auto [position, output] : llvm::enumerate(outputs)) {
    std::error_code error = output.open(paths[position]);
    if (!error && !output.path.empty() && !places.insert(output.path).second)
      return makeError(paths[position], " is given for two outputs");
    if (!error)
      error = output.write([&, position = position](raw_ostream &file) {
        emit(position, file);
      });
    if (error)
      return makeError("cannot write ", paths[position], ": ", error.message());
  }
  for (auto [output, path] : llvm::zip(outputs, paths))
    if (std::error_code error = output.keep())
      return makeError("cannot write ", path, ": ", error.message());
  return llvm::Error::success();
}
