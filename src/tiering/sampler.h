#pragma once

namespace hearth {

// Starts the timer that asks each running thread for a sample, unless it is going already. It slows down while no
// thread runs.
void start_sampler();

}  // namespace hearth
