#include "glsl/Source.h"
#include "glsl/prepare/Prepare.h"
#include "spirv/binary/Writer.h"

#include <algorithm>
#include <cctype>

namespace spvrt::glsl {
namespace {

using spv::Op;
using NameSet = std::set<std::string, std::less<>>;

size_t textIndex(const Inst &name) { return name.opcode == Op::OpMemberName ? 2 : 1; }

/// Keywords of the extensions that SPIRV-Cross turns on, which its own list lacks.
bool isExtensionKeyword(std::string_view name) {
  for (std::string_view suffix : {"_t", "EXT", "NV", "KHR", "AMD", "ARB", "coherent"})
    if (name.ends_with(suffix))
      return true;
  for (std::string_view prefix : {"texture", "itexture", "utexture", "sampler", "subpassInput"})
    if (name.starts_with(prefix) && name.size() > prefix.size() &&
        (std::isdigit(static_cast<unsigned char>(name[prefix.size()])) || name.ends_with("Cube") ||
         name.ends_with("CubeArray") || name.ends_with("Buffer") || name.ends_with("Shadow")))
      return true;
  bool isSizedType = name.size() > 2 && std::string_view("iuf").find(name[0]) != name.npos &&
                     std::isdigit(static_cast<unsigned char>(name[1])) &&
                     (name.find("vec") != name.npos || name.find("mat") != name.npos);
  return isSizedType || name == "demote" || name == "sampler" || name == "nonprivate" ||
         name == "subpassInput" || name == "shared" || name == "buffer";
}

/// Letters, digits and single underscores between them. Empty if nothing is left.
std::string identifierFrom(std::string_view name) {
  constexpr size_t kMaxLength = 200;
  std::string result;
  for (unsigned char c : name.substr(0, std::min(name.find('('), kMaxLength))) {
    if (c < 0x80 && std::isalnum(c))
      result += static_cast<char>(c);
    else if (!result.ends_with('_'))
      result += '_';
  }
  if (result.find_first_not_of("_0123456789") == std::string::npos)
    return {};
  // SPIRV-Cross makes up names such as `_12`, `_m0` and `spvInverse`.
  size_t start = result.starts_with("_m") ? 2 : result.starts_with('_');
  if (std::isdigit(static_cast<unsigned char>(result[start])) || result.starts_with("gl_") ||
      result.starts_with("GL_") || result.starts_with("spv") || result.starts_with("SPIRV_CROSS"))
    result.insert(0, "x");
  return isExtensionKeyword(result) ? result + "_" : result;
}

/// The identifiers that mean something in an expression: neither members nor layout qualifiers.
NameSet identifiersIn(std::string_view glsl) {
  NameSet result;
  Source source(glsl);
  bool inLayout = false;
  for (size_t i = 1; !source.token(i).empty(); ++i) {
    inLayout = source.token(i) == "layout" || (inLayout && source.token(i) != ")");
    bool isParameterOfHelper = source.token(i).size() == 1 || source.token(i) == "result";
    if (!inLayout && !isParameterOfHelper && source.token(i - 1) != "." &&
        source.token(i - 1) != "#")
      result.emplace(source.token(i));
  }
  return result;
}

} // namespace

std::vector<Inst> takeNames(PreparedModule &editor) {
  std::set<Id> builtIns;
  for (const Inst &inst : editor.globals) {
    size_t index = inst.opcode == Op::OpMemberDecorate ? 2 : 1;
    if ((inst.opcode == Op::OpDecorate || inst.opcode == Op::OpMemberDecorate) &&
        inst.operands[index] == static_cast<uint32_t>(spv::Decoration::BuiltIn))
      builtIns.insert(inst.operands[0]);
  }
  std::vector<Inst> names;
  editor.globals.remove_if([&](const Inst &inst) {
    if (inst.opcode != Op::OpName && inst.opcode != Op::OpMemberName)
      return false;
    // SPIRV-Cross gives built-ins, their blocks and the entry point the names that GLSL demands.
    std::string_view text = inst.string(textIndex(inst));
    bool isBuiltInBlock = text == "gl_in" || text == "gl_out" || text.starts_with("gl_Mesh");
    if (!builtIns.contains(inst.operands[0]) && inst.operands[0] != editor.entry.function() &&
        !isBuiltInBlock)
      names.push_back(inst);
    return true;
  });
  return names;
}

void restoreNames(PreparedModule &editor, std::vector<Inst> names, std::string_view namelessGlsl) {
  // A member's scope is its struct, a local's is its function, and 0 is the global one.
  std::map<Id, Id> functionOf;
  Id function = 0;
  for (const Inst &inst : editor.code) {
    if (inst.opcode == Op::OpFunction)
      function = inst.result;
    else
      functionOf[inst.result] = function;
  }
  std::map<Id, NameSet> taken{{0, identifiersIn(namelessGlsl)}};
  std::map<std::pair<Id, std::string>, int> lastSuffix;
  std::set<Words> named;
  NameSet structNames;
  // Comparing structs that lead back to themselves, SPIRV-Cross would never end.
  bool hasCycles = std::ranges::count(editor.globals, Op::OpTypeForwardPointer, &Inst::opcode) > 0;

  for (bool globalsFirst : {true, false}) {
    for (Inst &name : names) {
      bool isMember = name.opcode == Op::OpMemberName;
      Id scope = isMember ? name.operands[0] : functionOf[name.operands[0]];
      if ((scope == 0) != globalsFirst)
        continue;
      std::string stem = identifierFrom(name.string(textIndex(name)));
      name.operands.resize(textIndex(name));
      if (stem.empty() || !named.insert(name.operands).second)
        continue;
      // SPIRV-Cross joins the structs of one name if they are alike, and numbers them if not.
      bool isStruct = !isMember && editor.definition(name.operands[0]).opcode == Op::OpTypeStruct;
      std::string text = stem;
      while (!(isStruct && structNames.contains(text)) &&
             ((!isMember && taken[0].contains(text)) || !taken[scope].insert(text).second))
        text =
            stem + (stem.ends_with('_') ? "" : "_") + std::to_string(++lastSuffix[{scope, stem}]);
      if (isStruct && !hasCycles)
        structNames.insert(text);
      binary::appendString(name.operands, text);
      editor.globals.push_front(name);
    }
  }
}

} // namespace spvrt::glsl
