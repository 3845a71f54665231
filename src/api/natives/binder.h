#pragma once

namespace hearth {

// Sets `native_binder`, and the hook that lets Unsafe survive SIGBUS. Before any Java code runs.
void install_native_binder();

}  // namespace hearth
