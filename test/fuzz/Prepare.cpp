// Valid modules through the steps that prepare them for SPIRV-Cross, which itself is left out.

#include "ModuleMutator.h"

#include "glsl/prepare/Prepare.h"
#include "spvrt/Glsl.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR { return fuzz::mutateModule(data, size, maxSize, seed); }

SPVRT_FUZZ_TARGET {
  std::optional<Words> words = fuzz::validModule(data, size);
  if (!words)
    return -1;
  model::Module module(*words);
  for (const EntryPoint &entryPoint : findEntryPoints(*words)) {
    glsl::PreparedModule editor(model::Entry(module, *glsl::findDeclaration(module, entryPoint)));
    if (!entryPoint.stage || !glsl::prepare(editor))
      continue;
    glsl::restoreNames(editor, glsl::takeNames(editor), "void main() { max(x, y); }");
    (void)editor.words();
  }
  return 0;
}
