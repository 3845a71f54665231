#include "base/option_parser.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "base/files.h"
#include "base/flags.h"
#include "base/option_words.h"
#include "base/text.h"

namespace hearth {
namespace {

// Options that are another spelling of flags. One that ends in = passes its value on.
struct Alias {
  char option[20];
  char flags[56];
};
constexpr Alias kAliases[] = {
    {"-Xmx=", "MaxHeapSize"},
    {"-Xms=", "InitialHeapSize"},
    {"-Xmn=", "NewSize MaxNewSize"},
    {"-Xcodecachetotal=", "ReservedCodeCacheSize"},
    {"-Xmaxjitcodesize=", "ReservedCodeCacheSize"},
    {"-Xshare:auto", "+UseSharedSpaces"},
    {"-Xshare:on", "+UseSharedSpaces"},
    {"-Xshare:off", "-UseSharedSpaces"},
    {"-Xnoaot", "-UseAOT"},
    {"-Xrs", "+ReduceSignalUsage"},
    {"-Xbatch", "-BackgroundCompilation"},
    {"-Xnoclassgc", "-ClassUnloading"},
    {"-Xverify", "+BytecodeVerificationLocal +BytecodeVerificationRemote"},
    {"-Xverify:all", "+BytecodeVerificationLocal +BytecodeVerificationRemote"},
    {"-Xfuture", "+BytecodeVerificationLocal +BytecodeVerificationRemote"},
    {"-Xverify:remote", "-BytecodeVerificationLocal +BytecodeVerificationRemote"},
    {"-Xverify:none", "-BytecodeVerificationLocal -BytecodeVerificationRemote"},
    {"-verbose:gc", "+PrintGC"},
};

// These only tune another VM.
constexpr std::string_view kIgnoredOptions = "-Xdebug -Xnoagent -Xmaxf* -Xminf* --illegal-access=*";
constexpr std::string_view kLackingOptions = "-Xcheck:jni -verbose:jni -verbose:module -Xshare:dump";

// The class library reads module options from properties. One that ends in a dot is numbered.
struct ModuleOption {
  char option[24];
  char property[36];
};
constexpr ModuleOption kModuleOptions[] = {
    {"--add-modules=", "jdk.module.addmods."},    {"--add-reads=", "jdk.module.addreads."},
    {"--add-exports=", "jdk.module.addexports."}, {"--add-opens=", "jdk.module.addopens."},
    {"--patch-module=", "jdk.module.patch."},     {"--enable-native-access=", "jdk.module.enable.native.access."},
    {"--module-path=", "jdk.module.path"},        {"--upgrade-module-path=", "jdk.module.upgrade.path"},
    {"--limit-modules=", "jdk.module.limitmods"},
};

bool listed(std::string_view globs, std::string_view option) {
  std::vector<std::string_view> list = split(globs, ' ');
  return std::any_of(list.begin(), list.end(), [&](std::string_view glob) { return glob_matches(glob, option); });
}

class OptionParser {
 public:
  OptionParser(Options& result, std::string& messages) : result_(result), messages_(messages) {}

  bool parse(const JavaVMInitArgs& arguments) {
    if (!gather(arguments)) return false;
    // These two count wherever they stand.
    for (const Word& word : words_) {
      if (word.text == "-XX:+IgnoreUnrecognizedVMOptions") result_.ignore_unrecognized_vm_options = true;
      if (word.text == "-XX:-IgnoreUnrecognizedVMOptions") result_.ignore_unrecognized_vm_options = false;
      if (word.text == "-XX:-PrintWarnings") result_.print_warnings = false;
    }
    embedder_ignores_unrecognized_ = arguments.ignoreUnrecognized != 0;
    for (const Word& word : words_) {
      origin_ = word.origin;
      if (!apply(word.text)) return false;
    }
    return settle();
  }

 private:
  struct Word {
    std::string text;
    FlagOrigin origin;
  };

  template <class... Args>
  bool fail(fmt::format_string<Args...> format, Args&&... args) {
    messages_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
    return false;
  }

  void warn(std::string_view message) {
    if (result_.print_warnings) messages_ += fmt::format("Hearth warning: {}\n", message);
  }

  bool gather(const JavaVMInitArgs& arguments) {
    if (!gather_variable("JAVA_TOOL_OPTIONS")) return false;
    for (int i = 0; i < arguments.nOptions; ++i) {
      std::string_view text = arguments.options[i].optionString;
      void** hook = text == "vfprintf" ? &result_.vfprintf_hook
                    : text == "exit"   ? &result_.exit_hook
                    : text == "abort"  ? &result_.abort_hook
                                       : nullptr;
      if (hook != nullptr) {
        *hook = arguments.options[i].extraInfo;
      } else if (!gather_word(text, FlagOrigin::kCommandLine)) {
        return false;
      }
    }
    return gather_variable("_JAVA_OPTIONS");
  }

  bool gather_variable(const char* name) {
    const char* value = secure_getenv(name);
    if (value == nullptr || *value == '\0') return true;
    messages_ += fmt::format("Picked up {}: {}\n", name, value);
    auto words = split_option_words(value);
    if (!words) return fail("Unmatched quote in {}", name);
    return std::all_of(words->begin(), words->end(),
                       [&](const std::string& word) { return gather_word(word, FlagOrigin::kEnvironment); });
  }

  bool gather_word(std::string_view text, FlagOrigin origin) {
    bool is_flags_file = consume_prefix(text, "-XX:Flags=");
    if (!is_flags_file && !consume_prefix(text, "-XX:VMOptionsFile=")) {
      words_.push_back({std::string(text), origin});
      return true;
    }
    // A VMOptionsFile may name a Flags file, and nothing nests further.
    if (origin == FlagOrigin::kFile && !is_flags_file) return fail("An options file may not name another: {}", text);
    std::optional<std::string> contents = read_file(std::string(text));
    if (!contents) return fail("Could not open options file '{}': {}", text, std::strerror(errno));
    auto words = split_option_words(*contents);
    if (!words) return fail("Unmatched quote in {}", text);
    if (!is_flags_file) {
      return std::all_of(words->begin(), words->end(),
                         [&](const std::string& word) { return gather_word(word, FlagOrigin::kFile); });
    }
    // Everything else overrides a Flags file.
    std::vector<Word> flags;
    for (const std::string& word : *words) flags.push_back({"-XX:" + word, FlagOrigin::kFile});
    words_.insert(words_.begin(), flags.begin(), flags.end());
    return true;
  }

  bool apply(const std::string_view option) {
    if (!option.starts_with("-Djava.class.path") && !option.starts_with("-Dsun.java.command") &&
        !option.starts_with("-Dsun.java.launcher")) {
      result_.vm_arguments.emplace_back(option);
    }
    std::string_view rest = option;
    if (consume_prefix(rest, "-D")) return apply_property(rest);
    if (consume_prefix(rest, "-XX:")) return apply_flag(rest);
    if (consume_prefix(rest, "-Xss")) return apply_stack_size(option, rest);
    if (option == "-Xjit" || consume_prefix(rest, "-Xjit:")) return apply_jit(option == "-Xjit" ? "" : rest);
    if (option == "-Xlog" || consume_prefix(rest, "-Xlog:")) return apply_log(option == "-Xlog" ? "" : rest);
    for (const Alias& alias : kAliases) {
      auto [name, nothing] = cut(alias.option, '=');
      bool takes_value = name != alias.option;
      if (takes_value ? consume_prefix(rest, name) : option == name) return apply_alias(option, alias.flags, rest);
    }
    for (const ModuleOption& module : kModuleOptions) {
      if (consume_prefix(rest, module.option)) return apply_module_option(module.property, rest);
    }
    if (apply_switch(option) || apply_assertions(option) || apply_agent(option)) return true;
    if (listed(kLackingOptions, option)) {
      warn(fmt::format("{} is not implemented and has no effect", option));
      return true;
    }
    if (listed(kIgnoredOptions, option) || result_.ignore_unrecognized_vm_options) return true;
    if (embedder_ignores_unrecognized_ && (option.starts_with("-X") || option.starts_with('_'))) return true;
    return fail("Unrecognized option: {}", option);
  }

  bool apply_switch(std::string_view option) {
    if (option == "-Xint" || option == "-Xnojit") {
      interpret_only_ = true;
    } else if (option == "-Xcomp" || option == "-Xmixed") {
      result_.execution_mode = option == "-Xcomp" ? ExecutionMode::kCompiled : ExecutionMode::kMixed;
    } else if (option == "--enable-preview") {
      result_.enable_preview = true;
    } else if (option == "-verbose" || option == "-verbose:class") {
      result_.verbose_class = true;
    } else if (consume_prefix(option, "-Xloggc:")) {
      log_output_named(option, result_.log_outputs).topics |= LogOutput::kGc;
    } else if (consume_prefix(option, "-Xbootclasspath/a:")) {
      for (std::string_view entry : split(option, ':')) result_.boot_class_path_append.emplace_back(entry);
    } else {
      return false;
    }
    return true;
  }

  bool apply_assertions(std::string_view option) {
    if (listed("-esa -enablesystemassertions -dsa -disablesystemassertions", option)) {
      result_.system_assertions = option[1] == 'e';
      return true;
    }
    auto [word, name] = cut(option, ':');
    if (!listed("-ea -enableassertions -da -disableassertions", word)) return false;
    bool enabled = option[1] == 'e';
    if (name.empty()) {
      result_.user_assertions = enabled;
      return true;
    }
    bool is_package = name.ends_with("...");
    if (is_package) name.remove_suffix(3);
    result_.assertion_directives.push_back({std::string(name), is_package, enabled});
    return true;
  }

  bool apply_agent(std::string_view option) {
    if (consume_prefix(option, "-javaagent:")) {
      result_.agents.push_back({"instrument", std::string(option), false});
      return apply_module_option("jdk.module.addmods.", "java.instrument");
    }
    bool is_path = consume_prefix(option, "-agentpath:");
    bool is_xrun = !is_path && consume_prefix(option, "-Xrun");
    if (!is_path && !is_xrun && !consume_prefix(option, "-agentlib:")) return false;
    auto [library, arguments] = cut(option, is_xrun ? ':' : '=');
    result_.agents.push_back({std::string(library), std::string(arguments), is_path});
    return true;
  }

  void set_property(std::string_view name, std::string_view value) {
    auto [entry, is_new] = property_indexes_.try_emplace(std::string(name), result_.properties.size());
    if (is_new) result_.properties.push_back({entry->first, {}});
    result_.properties[entry->second].value = value;
  }

  bool apply_property(std::string_view text) {
    auto [name, value] = cut(text, '=');
    for (const ModuleOption& module : kModuleOptions) {
      std::string_view property = module.property;
      if (property.ends_with('.') ? name.starts_with(property) : name == property) {
        warn(fmt::format("-D{} is ignored: the property is reserved, use {}", name, cut(module.option, '=').first));
        return true;
      }
    }
    if (name == "java.compiler" && (value.empty() || value == "NONE")) interpret_only_ = true;
    if (name.starts_with("com.sun.management")) result_.management_server = true;
    if (!name.empty()) set_property(name, value);
    return true;
  }

  bool apply_module_option(std::string_view property, std::string_view value) {
    if (property == "jdk.module.patch.") {
      auto [module, paths] = cut(value, '=');
      if (module == value) return fail("Missing '=' after module name in --patch-module={}", value);
      std::vector<std::string_view> list = split(paths, ':');
      result_.patch_modules.push_back({std::string(module), {list.begin(), list.end()}});
    }
    std::string name(property);
    if (property.ends_with('.')) name += std::to_string(numbered_property_counts_[name]++);
    set_property(name, value);
    return true;
  }

  bool apply_jit(std::string_view text) {
    std::optional<std::string> problem = parse_jit_options(text, result_.jit);
    return !problem || fail("Invalid option -Xjit:{}: {}", text, *problem);
  }

  bool apply_log(std::string_view text) {
    std::vector<std::string_view> silent;
    std::optional<std::string> problem = parse_log_option(text, result_.log_outputs, silent);
    if (problem) return fail("Invalid option -Xlog:{}: {}", text, *problem);
    std::string tags;
    for (std::string_view selection : silent) tags.append(tags.empty() ? "" : ", ").append(selection);
    if (!tags.empty()) warn(fmt::format("-Xlog has no messages for {}", tags));
    return true;
  }

  bool set(std::string_view option, std::string_view flag_name, std::string_view value) {
    std::optional<Flag> flag = find_flag(flag_name);
    std::optional<std::string> problem = flag ? set_flag(*flag, value, origin_, result_) : "no such flag";
    return !problem || fail("Invalid option {}: {}", option, *problem);
  }

  bool apply_alias(std::string_view option, std::string_view flags, std::string_view value) {
    for (std::string_view name : split(flags, ' ')) {
      if (consume_prefix(name, "+")) value = "true";
      if (consume_prefix(name, "-")) value = "false";
      if (!set(option, name, value)) return false;
    }
    return true;
  }

  bool apply_stack_size(std::string_view option, std::string_view text) {
    std::optional<int64_t> bytes = parse_scaled_integer(text);
    bool is_size = bytes && *bytes > 0;
    return set(option, "ThreadStackSize", is_size ? std::to_string((*bytes - 1) / kKiB + 1) : text);
  }

  bool refuse_flag(std::string_view text, std::string_view name) {
    if (result_.ignore_unrecognized_vm_options || embedder_ignores_unrecognized_) return true;
    fail("Unrecognized VM option '{}'", text);
    std::vector<std::string_view> names;
    for (const Flag& flag : all_flags()) names.push_back(flag.name);
    if (std::optional<Flag> nearest = find_flag(nearest_word(name, names))) {
      bool is_bool = nearest->type == Flag::Type::kBool;
      fail("Did you mean '{}{}{}'?", is_bool ? "(+/-)" : "", nearest->name, is_bool ? "" : "=<value>");
    }
    return false;
  }

  // Why the flag cannot be set in this form or at this point, if it cannot.
  std::optional<std::string> misuse_of(const Flag& flag, bool has_sign, bool has_value) const {
    if (flag.has(Flag::kDiagnostic) && !result_.unlock_diagnostic_vm_options) {
      return fmt::format("Error: VM option '{}' is diagnostic and must be enabled via -XX:+UnlockDiagnosticVMOptions.",
                         flag.name);
    }
    if (flag.has(Flag::kExperimental) && !result_.unlock_experimental_vm_options) {
      return fmt::format(
          "Error: VM option '{}' is experimental and must be enabled via -XX:+UnlockExperimentalVMOptions.", flag.name);
    }
    if (flag.type == Flag::Type::kBool && (!has_sign || has_value)) {
      return fmt::format("Missing +/- setting for VM option '{0}': write -XX:+{0} or -XX:-{0}", flag.name);
    }
    if (flag.type != Flag::Type::kBool && (has_sign || !has_value)) {
      return fmt::format("Improperly specified VM option '{0}': write -XX:{0}=<value>", flag.name);
    }
    return std::nullopt;
  }

  bool apply_flag(std::string_view text) {
    bool plus = consume_prefix(text, "+");
    bool has_sign = plus || consume_prefix(text, "-");
    auto [name, value] = cut(text, '=');
    if (text.starts_with("StartFlightRecording") || text.starts_with("FlightRecorderOptions")) {
      name = cut(name, ':').first;  // These also take a colon, or no value at all.
      value = text.substr(std::min(name.size() + 1, text.size()));
      if (value.empty() && name == "StartFlightRecording") value = "dumponexit=false";
    }
    std::optional<Flag> flag = find_flag(name);
    if (!flag) return refuse_flag(text, name);
    if (std::optional<std::string> misuse = misuse_of(*flag, has_sign, name != text || !value.empty())) {
      return result_.ignore_unrecognized_vm_options || fail("{}", *misuse);
    }
    if (has_sign) value = plus ? "true" : "false";
    std::string commands;
    if (name == "OnOutOfMemoryError" && !result_.on_out_of_memory_error.empty() && !value.empty())
      value = commands = fmt::format("{}\n{}", result_.on_out_of_memory_error, value);
    if (std::optional<std::string> problem = set_flag(*flag, value, origin_, result_)) {
      return fail("Improperly specified VM option '{}': {}", text, *problem);
    }
    const bool is_lacking = flag->has(Flag::kLacking) && listed("false off 0", value) == flag->has(Flag::kAlwaysOn);
    const std::string typed = fmt::format("-XX:{}{}", !has_sign ? "" : plus ? "+" : "-", name);
    if (is_lacking) warn(typed + " is not implemented and has no effect");
    if (const std::string fact = flag->has(Flag::kFixed) ? flag_as_argument(*flag, result_) : "";
        !fact.empty() && fact != (has_sign ? typed : fmt::format("{}={}", typed, value))) {
      warn(fmt::format("{} has no effect: Hearth always has {}", typed, fact));
    }
    return apply_implications(name, value);
  }

  // Flags that stand for more than a field of their own.
  bool apply_implications(std::string_view name, std::string_view value) {
    // HotSpot starts in spite of faulty commands, so launch scripts carry them.
    if (name == "CompileCommand") {
      if (const auto problem = parse_compile_command(value, result_.compile_commands))
        warn(fmt::format("-XX:{}={}: {}", name, value, *problem));
    }
    if (name == "CompileCommandFile") {
      for (const std::string& problem : read_compile_commands(std::string(value), result_.compile_commands))
        warn(fmt::format("-XX:{}={}: {}", name, value, problem));
    }
    if (name == "CompileOnly") parse_compile_only(value, result_.compile_commands);
    if (name == "StartFlightRecording") result_.flight_recordings.emplace_back(value);
    if (name == "PrintGCDetails") return set(name, "PrintGC", value);
    if (name.ends_with("RAMFraction")) {
      std::string_view bound = name.substr(0, name.find("RAM"));
      consume_prefix(bound, "Default");
      const auto parts = static_cast<double>(parse_scaled_integer(value).value_or(0));
      return set(name, fmt::format("{}RAMPercentage", bound), std::to_string(100 / parts));
    }
    if (name == "AutoBoxCacheMax") {
      set_property("java.lang.Integer.IntegerCache.high", std::to_string(parse_scaled_integer(value).value_or(0)));
    } else if (name.ends_with("RAMFraction")) {
      int64_t fraction = parse_scaled_integer(value).value_or(0);
      if (fraction < 1) return fail("Improperly specified VM option '{}={}': it must be 1 or more", name, value);
      return set(name, fmt::format("{}Percentage", name.substr(0, name.size() - std::strlen("Fraction"))),
                 fmt::format("{}", 100.0 / static_cast<double>(fraction)));
    }
    return true;
  }

  bool settle_stress_modes() {
    for (std::string_view name : split(result_.stress_names, ',')) {
      const auto* found = std::find(std::begin(kStressNames), std::end(kStressNames), name);
      if (found == std::end(kStressNames)) {
        std::string known;
        for (std::string_view mode : kStressNames) known.append(" ").append(mode);
        return fail("Improperly specified VM option 'HearthStress': there is no mode '{}'; there are:{}", name, known);
      }
      result_.stress_modes |= 1 << (found - kStressNames);
    }
    return true;
  }

  bool is_given(std::string_view name) const {
    return std::ranges::count(result_.settings, name, &Options::Setting::name) != 0;
  }

  // Divides the whole budget between the two segments for methods.
  bool settle_code_segments() {
    uint64_t& budget = result_.code_cache_size;
    uint64_t& profiled = result_.profiled_segment_size;
    uint64_t& non_profiled = result_.non_profiled_segment_size;
    if (!is_given("SegmentedCodeCache")) {
      result_.segmented_code_cache = budget >= Options().code_cache_size && result_.tiered_compilation &&
                                     result_.execution_mode != ExecutionMode::kInterpreted;
    }
    if (!result_.segmented_code_cache) return true;
    const uint64_t sum = result_.non_method_segment_size + profiled + non_profiled;
    if (sum > budget) {
      return fail(
          "Invalid code heap sizes: NonNMethodCodeHeapSize ({}K) + ProfiledCodeHeapSize ({}K) + "
          "NonProfiledCodeHeapSize ({}K) = {}K is greater than ReservedCodeCacheSize ({}K).",
          result_.non_method_segment_size / kKiB, profiled / kKiB, non_profiled / kKiB, sum / kKiB, budget / kKiB);
    }
    const uint64_t rest = budget - profiled - non_profiled;
    if ((profiled == 0) == (non_profiled == 0)) profiled += rest / 2;
    if (profiled == 0) profiled = rest;
    non_profiled = budget - profiled;
    return true;
  }

  // What depends on more than one option, or on the last of several.
  bool settle() {
    if (interpret_only_ || !result_.use_compiler || result_.tiered_stop_at_level == 0 ||
        result_.compile_threshold_scaling == 0) {
      result_.execution_mode = ExecutionMode::kInterpreted;
      result_.use_compiler = false;
    }
    if (result_.thread_stack_size == 0) result_.thread_stack_size = Options().thread_stack_size;
    if (result_.verify_local) result_.verify_remote = true;
    if (result_.verbose_gc) log_output_named("stdout", result_.log_outputs).topics |= LogOutput::kGc;
    if (result_.verbose_class) {
      log_output_named("stdout", result_.log_outputs).topics |= LogOutput::kClassLoad | LogOutput::kClassUnload;
    }
    if (result_.management_server) apply_module_option("jdk.module.addmods.", "jdk.management.agent");
    std::string appended;
    for (const std::string& entry : result_.boot_class_path_append) appended += (appended.empty() ? "" : ":") + entry;
    if (!appended.empty()) set_property("jdk.boot.class.path.append", appended);
    for (const Options::Setting& setting : result_.settings) {
      if (setting.name == "MaxDirectMemorySize") {
        set_property("sun.nio.MaxDirectMemorySize", std::to_string(result_.max_direct_memory_size));
      }
    }
    if (result_.max_heap_size != 0 && result_.initial_heap_size > result_.max_heap_size) {
      return fail("Initial heap size set to a larger value than the maximum heap size");
    }
    return settle_code_segments() && settle_stress_modes();
  }

  Options& result_;
  std::string& messages_;
  std::vector<Word> words_;
  FlagOrigin origin_ = FlagOrigin::kCommandLine;  // Of the word being applied.
  bool embedder_ignores_unrecognized_ = false;
  bool interpret_only_ = false;
  std::unordered_map<std::string, size_t> property_indexes_;
  std::unordered_map<std::string, size_t> numbered_property_counts_;
};

}  // namespace

bool parse_options(const JavaVMInitArgs& arguments, Options& result, std::string& messages) {
  return OptionParser(result, messages).parse(arguments);
}

bool parse_options(const JavaVMInitArgs& arguments) {
  std::string messages;
  bool parsed = parse_options(arguments, mutable_options(), messages);
  write_fully(STDERR_FILENO, messages);
  return parsed;
}

}  // namespace hearth
