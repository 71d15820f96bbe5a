/* Ports and addresses of services, slices and network policies. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_port_names, check_slice, check_block, check_port_range;
