/* The simulators that there are. */
#pragma once

#include "fakeapi/simulate/simulator.h"

extern const struct simulator kubelet_simulator, collector_simulator, namespace_simulator,
    volume_simulator;
