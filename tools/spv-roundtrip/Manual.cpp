#include "Manual.h"

#include "check/report/Describe.h"
#include "check/report/Resume.h"
#include "support/Format.h"
#include "support/Text.h"

#include <iostream>

namespace spvrt::tool {
namespace {

using Options = std::vector<const CLI::Option *>;

/// Those that `--help` shows, less the positional ones.
Options optionsOf(const CLI::App &command) {
  return command.get_options(
      [](const CLI::Option *each) { return each->nonpositional() && !each->get_group().empty(); });
}

std::vector<const CLI::App *> subcommandsOf(const CLI::App &app) { return app.get_subcommands({}); }

std::vector<std::string> spellingsOf(const CLI::Option &option) {
  std::vector<std::string> spellings;
  for (const std::string &name : option.get_snames())
    spellings.push_back("-" + name);
  for (const std::string &name : option.get_lnames())
    spellings.push_back("--" + name);
  return spellings;
}

bool takesValue(const CLI::Option &option) { return option.get_items_expected_max() > 0; }

/// Without what CLI11 appends for a validator.
std::string valueNameOf(const CLI::Option &option) {
  std::string name = option.get_type_name();
  return name.substr(0, name.find(':'));
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (char c : text)
    result.append(special.find(c) == std::string_view::npos ? "" : "\\").push_back(c);
  return result;
}

std::string subcommandNames(const CLI::App &app) {
  return CLI::detail::join(subcommandsOf(app), [](auto *each) { return each->get_name(); }, " ");
}

/// A line of text, which must not pass for a request.
std::string roff(std::string_view text) {
  return "\\&" +
         CLI::detail::find_and_replace(
             CLI::detail::find_and_replace(std::string(text), "\\", "\\e"), "-", "\\-") +
         "\n";
}

std::string manSection(const CLI::App &command) {
  std::string text = roff(command.get_description());
  for (const CLI::Option *option :
       command.get_options([](const CLI::Option *each) { return !each->get_group().empty(); })) {
    std::string label = option->nonpositional() ? CLI::detail::join(spellingsOf(*option), ", ")
                                                : option->get_name();
    if (option->nonpositional() && takesValue(*option))
      label += " " + valueNameOf(*option);
    text += ".TP\n.B " + roff(label) + roff(option->get_description());
  }
  text += ".PP\n.nf\n";
  std::string examples = command.get_footer();
  for (std::string_view line : splitLines(examples))
    text += roff(line);
  return text + ".fi\n";
}

std::string manPage(const CLI::App &app) {
  std::string text =
      formatted(".TH SPV-ROUNDTRIP 1 \"\" \"spv-roundtrip {}\"\n", report::toolVersion());
  text += ".SH NAME\nspv-roundtrip \\- round-trip shaders through SPIR-V, MLIR and GLSL\n"
          ".SH SYNOPSIS\n.B spv-roundtrip\n[OPTIONS] INPUT...\n.br\n"
          ".B spv-roundtrip\nSUBCOMMAND [OPTIONS] ...\n.SH DESCRIPTION\n" +
          manSection(app) + ".SH SUBCOMMANDS\n";
  for (const CLI::App *command : subcommandsOf(app))
    text += ".SS " + command->get_name() + "\n" + manSection(*command);
  return text + ".SH SEE ALSO\nThe manual, in\n.I share/doc/spv-roundtrip\nof the installation.\n";
}

std::string bashCompletions(const CLI::App &app) {
  auto branch = [](const std::string &pattern, const CLI::App &command) {
    std::string words;
    for (const CLI::Option *option : optionsOf(command))
      words += " " + CLI::detail::join(spellingsOf(*option), " ");
    return formatted("  {}) words='{}' ;;\n", pattern, words.substr(1));
  };
  std::string text = "_spv_roundtrip() {\n  local words typed=${COMP_WORDS[COMP_CWORD]}\n"
                     "  case ${COMP_WORDS[1]} in\n";
  for (const CLI::App *command : subcommandsOf(app))
    text += branch(command->get_name(), *command);
  return text + branch("*", app) +
         formatted("  esac\n  COMPREPLY=()\n  if [[ $typed == -* ]]; then\n"
                   "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
                   "  elif ((COMP_CWORD == 1)); then\n"
                   "    mapfile -t COMPREPLY < <(compgen -f -W '{}' -- \"$typed\")\n  fi\n}}\n"
                   "complete -o default -o filenames -F _spv_roundtrip spv-roundtrip\n",
                   subcommandNames(app));
}

std::string zshCompletions(const CLI::App &app) {
  auto branch = [](const std::string &pattern, const CLI::App &command, const std::string &rest) {
    std::string text = pattern + ") _arguments";
    for (const CLI::Option *option : optionsOf(command))
      for (const std::string &spelling : spellingsOf(*option))
        text += " \\\n  " + report::shellWord(formatted(
                                "*{}[{}]{}", spelling, escaped(option->get_description(), "\\[]"),
                                takesValue(*option) ? ":value:_files" : ""));
    return text + " \\\n  " + rest + "'*:file:_files' ;;\n";
  };
  std::string text = "#compdef spv-roundtrip\ncase $words[2] in\n";
  for (const CLI::App *command : subcommandsOf(app))
    text += branch(command->get_name(), *command, "");
  return text +
         branch("*", app,
                formatted("'1:subcommand or file:{{compadd {}; _files}}' ", subcommandNames(app))) +
         "esac\n";
}

std::string fishCompletions(const CLI::App &app) {
  auto quoted = [](std::string_view text) { return "'" + escaped(text, "\\'") + "'"; };
  auto lines = [&](const std::string &condition, const CLI::App &command) {
    std::string text;
    for (const CLI::Option *option : optionsOf(command)) {
      text += "complete -c spv-roundtrip -n " + quoted(condition);
      for (const std::string &name : option->get_snames())
        text += " -s " + name;
      for (const std::string &name : option->get_lnames())
        text += " -l " + name;
      text += formatted("{} -d {}\n", takesValue(*option) ? " -r" : "",
                        quoted(option->get_description()));
    }
    return text;
  };
  std::string text = lines("not __fish_seen_subcommand_from " + subcommandNames(app), app);
  for (const CLI::App *command : subcommandsOf(app))
    text += formatted("complete -c spv-roundtrip -n __fish_is_first_arg -a {} -d {}\n",
                      command->get_name(), quoted(command->get_description())) +
            lines("__fish_seen_subcommand_from " + command->get_name(), *command);
  return text;
}

} // namespace

void addGenerateOption(CLI::App &app) {
  static const std::map<std::string, std::string (*)(const CLI::App &)> generators{
      {"man", manPage},
      {"bash", bashCompletions},
      {"zsh", zshCompletions},
      {"fish", fishCompletions}};
  app.add_option_function<std::string>(
         "--generate",
         [&app](const std::string &what) {
           std::cout << generators.at(what)(app);
           throw CLI::Success();
         },
         "Print the man page, or the completions for a shell, and exit")
      ->type_name("man|bash|zsh|fish")
      ->check(CLI::IsMember(generators).description(""));
}

} // namespace spvrt::tool
