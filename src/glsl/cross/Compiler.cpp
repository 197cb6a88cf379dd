#include "glsl/cross/Compiler.h"

#include "support/Text.h"

#include <algorithm>
#include <cstring>

#include <pthread.h>
#include <sys/resource.h>

namespace spvrt::glsl {
namespace {

/// These stand in the text for what is known only at the end.
constexpr std::string_view kPreludeMark = "\1", kHelpersMark = "\2";

size_t countBlocks(WordSpan words) {
  constexpr size_t kHeaderSize = 5;
  size_t blocks = 0;
  for (size_t at = kHeaderSize; at < words.size(); at += std::max(words[at] >> 16, 1U))
    blocks += (words[at] & spv::OpCodeMask) == spv::OpLabel;
  return blocks;
}

/// SPIRV-Cross recurses from each block to the next, however flat the control flow is. So `work`,
/// which must not throw, gets the usual stack once for every so many blocks. Only the part that it
/// uses takes memory.
Result<> runWithStackFor(size_t blocks, std::function<void()> work) {
  constexpr size_t kBlocksPerStack = 512;
  constexpr rlim_t kUsualStack = 8 << 20;
  if (blocks < kBlocksPerStack) {
    work();
    return {};
  }
  rlimit limit{kUsualStack, kUsualStack};
  getrlimit(RLIMIT_STACK, &limit);
  size_t bytes = std::min(limit.rlim_cur, kUsualStack) * (1 + blocks / kBlocksPerStack);
  auto start = [](void *argument) -> void * {
    (*static_cast<std::function<void()> *>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  int code = pthread_create(&thread, &attributes, start, &work);
  pthread_attr_destroy(&attributes);
  if (code != 0)
    return Error{ErrorKind::Unsupported,
                 std::string("there is no stack for so many blocks: ") + std::strerror(code)};
  pthread_join(thread, nullptr);
  return {};
}

} // namespace

std::string ExactCompiler::run(const EntryPoint &entryPoint) {
  set_entry_point(entryPoint.name, static_cast<spv::ExecutionModel>(entryPoint.model));
  options.version = directions.version;
  options.es = false;
  options.vulkan_semantics = true;
  // Otherwise it adds qualifiers and calls that the module does not have.
  options.enable_storage_image_qualifier_deduction = false;
  options.enable_row_major_load_workaround = false;
  options.force_recompile_max_debug_iterations = 32;
  if (ir.addressing_model == spv::AddressingModelLogical &&
      get_entry_points_and_stages().size() > 1)
    set_enabled_interface_variables(get_active_interface_variables());
  if (directions.terminatesOnDiscard) {
    backend.discard_literal = "terminateInvocation";
    require_extension("GL_EXT_terminate_invocation");
  }
  forced_temporaries.insert(directions.temporaries.begin(), directions.temporaries.end());
  for (const std::string &extension : directions.extensions)
    require_extension(extension);
  ir.for_each_typed_id<SPIRVariable>([&](uint32_t, SPIRVariable &variable) {
    variable.remapped_variable = isSharedBlock(variable); // Which hides it.
  });

  // Buffer references are declared ahead of each other, but not of the structs that hold them.
  std::string compiled = compile();
  std::string text, prelude;
  for (std::string_view line : splitLines(compiled)) {
    bool isForward = line.starts_with("layout(buffer_reference) buffer ") && line.ends_with(';');
    (isForward ? prelude : text).append(line) += '\n';
  }
  for (const auto &[wrong, right] : directions.corrections)
    if (size_t at = text.find(wrong); at != std::string::npos)
      text.replace(at, wrong.size(), right);
  std::string functions;
  for (const std::string &helper : helpers)
    functions += helper + "\n\n";
  text.replace(text.find(kHelpersMark), kHelpersMark.size(), functions);
  if (text.find(kNeeds) != std::string::npos)
    prelude.insert(0, "#extension GL_EXT_spirv_intrinsics : require\n#define " +
                          std::string(kNeeds) + " " + directions.needs + "\n\n");
  return text.replace(text.find(kPreludeMark), kPreludeMark.size(), prelude);
}

/// A phi that another loop reads in its continue block may be taken for the counter of that loop,
/// and would no longer be updated where it was defined.
void ExactCompiler::releaseFalseCounters() {
  ir.for_each_typed_id<SPIRBlock>([&](uint32_t, SPIRBlock &header) {
    auto isFalse = [&](VariableID id) {
      SPIRVariable &variable = get<SPIRVariable>(id);
      if (variable.phi_variable &&
          std::ranges::none_of(header.phi_variables, [&](const SPIRBlock::Phi &phi) {
            return phi.function_variable == id;
          }))
        variable.loop_variable = false;
      return !variable.loop_variable;
    };
    auto &counters = header.loop_variables;
    counters.erase(std::remove_if(counters.begin(), counters.end(), isFalse), counters.end());
  });
}

void ExactCompiler::hoistDeclarations() {
  for (const auto &[functionId, results] : directions.hoisted) {
    const SPIRFunction &function = get<SPIRFunction>(functionId);
    auto drop = [&](auto &list, auto idOf) {
      list.erase(std::remove_if(list.begin(), list.end(),
                                [&](const auto &item) { return results.contains(idOf(item)); }),
                 list.end());
    };
    for (BlockID id : function.blocks) {
      SPIRBlock &block = get<SPIRBlock>(id);
      for (auto *temporaries : {&block.declare_temporary, &block.potential_declare_temporary})
        drop(*temporaries, [](const auto &pair) { return pair.second; });
      for (auto *variables : {&block.dominated_variables, &block.loop_variables})
        drop(*variables, std::identity());
    }
    SPIRBlock &entry = get<SPIRBlock>(function.entry_block);
    for (auto [id, type] : results)
      if (auto *phi = maybe_get<SPIRVariable>(id)) {
        phi->loop_variable = false;
        entry.dominated_variables.push_back(id);
      } else {
        hoisted_temporaries.insert(id);
        forced_temporaries.insert(id);
        entry.declare_temporary.emplace_back(type, id);
      }
  }
}

/// The first hook after the analysis of variables, in each of SPIRV-Cross's passes.
void ExactCompiler::emit_header() {
  isChoosingSpelling = true;
  hasBegunFunctions = false;
  helpers.clear();
  intrinsicNames.clear();
  stemCounts.clear();
  releaseFalseCounters();
  hoistDeclarations();
  for (const auto &[function, intrinsic] : directions.intrinsics)
    get<SPIRFunction>(function).active = true; // As if it had been written.
  CompilerGLSL::emit_header();
  buffer << std::string(kPreludeMark);
  for (const std::string &declaration : directions.declarations)
    statement(declaration);
  if (!directions.declarations.empty())
    statement("");
}

void ExactCompiler::emit_function_prototype(SPIRFunction &function, const Bitset &flags) {
  if (!std::exchange(hasBegunFunctions, true)) {
    ir.for_each_typed_id<SPIRVariable>([&](uint32_t, const SPIRVariable &variable) {
      if (isSharedBlock(variable))
        emitSharedBlock(variable);
    });
    for (const Spelling &prototype : directions.prototypes)
      helpers.insert(spell(prototype));
    buffer << std::string(kHelpersMark);
  }
  CompilerGLSL::emit_function_prototype(function, flags);
  isChoosingSpelling = false;
}

std::string ExactCompiler::spell(const Spelling &spelling) {
  std::string text;
  auto id = spelling.ids.begin();
  for (char c : spelling.pattern)
    if (c != '$')
      text += c;
    else if (const SPIRType *type = maybe_get<SPIRType>(*id++))
      text += type_to_glsl(*type) + type_to_array_glsl(*type);
    else
      text += to_unpacked_expression(id[-1]);
  return text;
}

Result<std::string> runCross(Words words, const EntryPoint &entryPoint,
                             const Directions &directions) {
  Result<std::string> text = std::string();
  SPVRT_TRY(runWithStackFor(countBlocks(words), [&] {
    std::optional<ExactCompiler> compiler;
    try {
      text = compiler.emplace(std::move(words), directions).run(entryPoint);
    } catch (const std::exception &error) {
      text = Error{compiler && compiler->isChoosingSpelling ? ErrorKind::Unsupported
                                                            : ErrorKind::InvalidInput,
                   error.what() + ("\n" + (compiler ? compiler->get_partial_source() : ""))};
    }
  }));
  return text;
}

} // namespace spvrt::glsl
