/* The cells that sum up a pod, a Job or an autoscaler. */
#pragma once

#include "fakeapi/printers/cell.h"

cell_function cell_pod_ready, cell_pod_status, cell_pod_restarts, cell_pod_gates, cell_job_status,
    cell_job_target, cell_job_duration, cell_scaler_targets;
