/* What the control API shows: clients, requests and checks. */
#pragma once

#include "replay/control/call.h"

endpoint control_list_clients, control_list_requests, control_show_checks;
