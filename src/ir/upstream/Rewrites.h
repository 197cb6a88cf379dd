#pragma once

#include "spirv/edit/Editor.h"

// Rewrites that keep what a module does, and take away forms for which upstream has no op.

namespace spvrt::upstream {

/// Removes source text, lines, debug instructions, reflection and the names that no symbol holds.
void dropDebugInformation(edit::Editor &module);

/// Makes the values that `spirv.Constant` cannot hold in the functions that use them, and turns
/// initializers into stores.
void computeConstants(edit::Editor &module);

/// Casts integers whose signedness differs where upstream's ops demand one type, and replaces
/// copies, OpInBoundsAccessChain and OpUnreachable.
void simplifyInstructions(edit::Editor &module);

/// Removes the declarations that nothing needs, and the forward pointers that close no cycle.
void sortDeclarations(edit::Editor &module);

/// Turns each BufferBlock into a Block of the storage class StorageBuffer.
void useStorageBuffers(edit::Editor &module);

/// Removes Block where upstream's serializer adds it, as its conversions take no decorated struct.
void leaveBlocksImplied(edit::Editor &module);

} // namespace spvrt::upstream
