#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <regex>
#include <tuple>

#include "toolchain/system.hpp"

namespace drylaunch::cli {
namespace {

using toolchain::FileKind;
using toolchain::Refusal;

constexpr unsigned kMostJobs = 1024;
constexpr std::size_t kLongestPattern = 1000;

constexpr const char* kRunUsage = R"(Build a CUDA program and run it on the CPU with every check on.

  drylaunch run [OPTIONS] SOURCE... [-- ARGS]    .cu, .cpp and .c files
  drylaunch run [OPTIONS] PROGRAM [ARGS]         built with `nvcc -cudart shared`
)";

constexpr const char* kRunFooter =
    R"(Compiler options are spelt as for nvcc: -I -D -U -std -l -L -Xcompiler -Xlinker -rdc -x cu
--default-stream --extended-lambda --use_fast_math and others. --nvcc-option=OPTION passes any other.

Exit status: 1 an error was found; 2 a wrong call or a missing tool; 3 the verdict is incomplete;
otherwise the program's own.)";

// CLI11 alone would take "-1" for a very large number, and "nan" for one in any range.
template <typename Number>
CLI::Validator numberIn(Number lowest, Number highest, const std::string& wanted) {
  return {[=](const std::string& text) {
            Number number{};
            const char* end = text.data() + text.size();
            const auto parsed = std::from_chars(text.data(), end, number);
            const bool valid = parsed.ec == std::errc() && parsed.ptr == end && number >= lowest &&
                               number <= highest;
            return valid ? std::string() : fmt::format("`{}` is not {}", text, wanted);
          },
          ""};
}

std::string checkPattern(const std::string& pattern) {
  if (pattern.size() > kLongestPattern)
    return fmt::format("longer than {} characters", kLongestPattern);
  try {
    std::ignore = std::regex(pattern);
    return {};
  } catch (const std::regex_error&) {
    return fmt::format("`{}` is not a regular expression", pattern);
  }
}

void declareRunOptions(CLI::App& command, RunRequest& run) {
  command.add_flag("--optimized", run.build.optimized, "Check the release build of device code");
  command.add_option("--timeout", run.timeoutSeconds, "Stop the program after this long")
      ->type_name("SECONDS")
      ->check(numberIn(1e-3, 1e8, "a positive number of seconds"));
  command.add_option("--jobs", run.settings.jobs, "Run kernels on this many cores (default: all)")
      ->type_name("N")
      ->check(numberIn(1U, kMostJobs, fmt::format("a whole number from 1 to {}", kMostJobs)));
  command.add_option("--seed", run.settings.seed, "Vary the order of warps and blocks")
      ->type_name("N")
      ->check(numberIn<std::uint64_t>(0, UINT64_MAX, "a whole number from 0 up"));
  command
      .add_option("--kernel", run.settings.kernelFilter, "Limit the costly checks to these kernels")
      ->type_name("REGEX")
      ->check(checkPattern);
  // The names are gathered beforehand, so that a wrong call is reported in them too.
  command.add_option("--report", "Also write the findings here; may be repeated")
      ->type_name("FILE.json")
      ->take_all();
  command.add_flag("--strict", run.strict, "Fail on warnings too");
  command.add_flag("--verbose", run.verbose, "Show notes");
}

// Sorts the words after `run` into compiler options, operands and the program's arguments, whose
// spellings CLI11 cannot know. The rest are drylaunch's own options.
class RunWords {
 public:
  RunWords(const CLI::App& command, RunRequest& run) : command_(command), run_(run) {}

  void sort(std::span<const std::string> words) {
    while (!words.empty()) {
      try {
        words = words.subspan(take(words));
      } catch (const Refusal& refusal) {
        if (complaint_.empty()) complaint_ = refusal.what();
        words = words.subspan(1);
      }
    }
    if (!complaint_.empty()) return;
    if (!run_.program.empty() &&
        (hasCompilerOptions_ || std::ranges::count(own_, "--optimized") > 0)) {
      complaint_ =
          fmt::format("compiler options need source files, and `{}` is none", run_.program);
    } else if (run_.program.empty() && run_.build.sources.empty()) {
      complaint_ = "nothing to run: name a source file, as in `drylaunch run main.cu`";
    }
  }

  [[nodiscard]] const std::vector<std::string>& own() const { return own_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  // Returns how many words it has used.
  std::size_t take(std::span<const std::string> words) {
    const std::string& word = words.front();
    if (word == "--") {
      words = words.subspan(1);
      if (run_.build.sources.empty() && !words.empty()) return 1 + takeProgram(words);
      run_.arguments.assign(words.begin(), words.end());
      return 1 + words.size();
    }
    if (!word.starts_with('-')) return takeOperand(words);
    const std::string name = word.substr(0, word.find('='));
    if (const CLI::Option* option = command_.get_option_no_throw(name))
      return takeOwn(*option, words);
    if (const std::size_t taken = run_.build.takeOption(words); taken > 0) {
      hasCompilerOptions_ = true;
      return taken;
    }
    if (name == "--gpu" || name == "--trace") throw Refusal(name + " is not available yet");
    throw Refusal(
        fmt::format("unknown option {0}\nThe program's own options go after `--`, and one for nvcc "
                    "is passed as "
                    "--nvcc-option={0}",
                    word));
  }

  std::size_t takeOwn(const CLI::Option& option, std::span<const std::string> words) {
    const bool hasValue = option.get_items_expected_min() > 0;
    const bool separate = hasValue && words[0].find('=') == std::string::npos;
    const std::string word = separate && words.size() > 1 ? words[0] + '=' + words[1] : words[0];
    const std::string value = word.substr(std::min(word.find('='), word.size() - 1) + 1);
    if (hasValue && value.empty()) throw Refusal(option.get_name() + " needs a value");
    if (option.get_name() == "--report" && value.ends_with(".json")) {
      run_.reports.push_back(value);
    } else if (option.get_name() == "--report" && complaint_.empty()) {
      complaint_ = fmt::format("--report {}: only .json reports can be written so far", value);
    }
    own_.push_back(word);
    return separate ? 2 : 1;
  }

  std::size_t takeOperand(std::span<const std::string> words) {
    const std::string& word = words.front();
    const FileKind kind = toolchain::kindOfFile(word);
    if (kind == FileKind::Other && run_.build.sources.empty()) return takeProgram(words);
    if (kind == FileKind::Other) {
      throw Refusal(
          fmt::format("`{}` is not a source file; the program's arguments go after `--`", word));
    }
    // Headers come along with a wildcard, and need no compiling.
    std::vector<std::string>& files =
        kind == FileKind::Linkable ? run_.build.linkWords : run_.build.sources;
    if (kind != FileKind::Header && std::ranges::count(files, word) == 0) files.push_back(word);
    return 1;
  }

  std::size_t takeProgram(std::span<const std::string> words) {
    run_.program = words.front();
    const bool hasDivider = words.size() > 1 && words[1] == "--";
    run_.arguments.assign(words.begin() + (hasDivider ? 2 : 1), words.end());
    return words.size();
  }

  const CLI::App& command_;
  RunRequest& run_;
  std::vector<std::string> own_{"run"};
  std::string complaint_;
  bool hasCompilerOptions_ = false;
};

}  // namespace

Request parseCommandLine(std::span<const std::string> words) {
  Request request;
  CLI::App app("Finds and explains the bugs in CUDA programs, without a GPU.", "drylaunch");
  app.set_version_flag("--version", "drylaunch " DRYLAUNCH_VERSION);
  app.require_subcommand(1);
  CLI::App& run =
      *app.add_subcommand("run", "Build a program and run it on the CPU with every check on");
  run.footer(kRunFooter);
  declareRunOptions(run, request.run);
  CLI::App& explain = *app.add_subcommand("explain", "Explain a rule, or list them all");
  explain.add_option("RULE", request.text, "Such as memory/out-of-bounds");

  std::vector<std::string> own(words.begin(), words.end());
  std::string complaint;
  if (words.empty()) {
    request.text = "a command is needed, as in `drylaunch run main.cu`; see `drylaunch --help`";
    return request;
  }
  if (words[0] == "run") {
    run.description(kRunUsage);
    RunWords sorter(run, request.run);
    sorter.sort(words.subspan(1));
    own = sorter.own();
    complaint = sorter.complaint();
  } else if (words[0] != "explain" && !words[0].starts_with('-')) {
    const bool isFile = toolchain::kindOfFile(words[0]) != FileKind::Other;
    request.text =
        isFile ? fmt::format("did you mean `drylaunch run {}`?", words[0])
               : fmt::format("unknown command `{}`; there are `run` and `explain`", words[0]);
    return request;
  }
  try {
    std::ranges::reverse(own);
    app.parse(own);
  } catch (const CLI::CallForHelp&) {
    return {Request::Kind::Print, app.help(), {}};
  } catch (const CLI::CallForVersion&) {
    return {Request::Kind::Print, app.version() + '\n', {}};
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  if (complaint.empty()) {
    request.kind = run.parsed() ? Request::Kind::Run : Request::Kind::Explain;
  } else {
    request.text = complaint;
  }
  return request;
}

}  // namespace drylaunch::cli
