// SPDX-License-Identifier: GPL-2.0-only
// A calibration, for people and for programs.
#pragma once

#include "measure/calibrate.h"
#include "output/json.h"

namespace memweir {

std::string report_text(const Calibration& report, const CpuList& cpus);
Json report_json(const Calibration& report);

} // namespace memweir
