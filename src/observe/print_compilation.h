#pragma once

namespace hearth {

// -XX:+PrintCompilation and -XX:+PrintInlining, in HotSpot's layout on standard output. Starts printing, if it has not
// yet and a flag, a compile command or a directive asks for that.
void print_compilations_if_asked();

}  // namespace hearth
