#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "compiler/io/files.h"
#include "props/tests/support.h"

namespace tileproof {

namespace fs = std::filesystem;
using nlohmann::json;

struct Ran {
  int exit = 0;
  std::string out{};
  std::string err{};
};

/// Each test runs in a folder of its own, with a copy of the examples and a small graph.
class Cli : public testing::Test {
 protected:
  Cli() {
    fs::copy(TILEPROOF_SOURCE_DIR "/examples", folder_.path());
    write(
        "small.graph",
        "graph small\nmachine tiles=4\ninput x f16[5,19]\nparam w f16[19,7]\nh = matmul x, w\ny = gelu h\noutput y\n");
  }

  fs::path path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, std::string_view text) const { write_file(path(name), text); }
  std::string read(const std::string& name) const { return read_file(path(name)); }

  Ran run(const std::string& arguments) const {
    const int status = std::system(
        fmt::format("cd '{}' && '{}' {} >out 2>err </dev/null", folder_.path().string(), TILEPROOF_BINARY, arguments)
            .c_str());
    return {WEXITSTATUS(status), read("out"), read("err")};
  }

  Ran expect_exit(int exit, const std::string& arguments) const {
    Ran ran = run(arguments);
    EXPECT_EQ(ran.exit, exit) << arguments << '\n' << ran.out << ran.err;
    return ran;
  }

  json expect_json(int exit, const std::string& arguments, std::initializer_list<const char*> keys = {}) const {
    json object = json::parse(expect_exit(exit, arguments + " --json").out);
    for (const char* key : keys) EXPECT_TRUE(object.contains(json::json_pointer(key))) << arguments << ": " << key;
    return object;
  }

  /// The output of a bash script, in which $T is the binary.
  std::string bash(const std::string& script, int exit = 0) const {
    write("script", script);
    const std::string command =
        fmt::format("cd '{}' && T='{}' bash script >said </dev/null", path("").string(), TILEPROOF_BINARY);
    const int status = std::system(command.c_str());
    EXPECT_EQ(WEXITSTATUS(status), exit) << script;
    return read("said");
  }

 private:
  ScratchFolder folder_;
};

}  // namespace tileproof
