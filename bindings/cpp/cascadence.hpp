// cascadence for C++17: RAII handles and exceptions over cascadence.h, whose comments give shapes,
// table columns and thread safety. Include this header alone. MIT OR Apache-2.0.
#ifndef CASCADENCE_HPP
#define CASCADENCE_HPP

// Shared types.
#include "cascadence/checkpoint.hpp"
#include "cascadence/error.hpp"
#include "cascadence/exec.hpp"
#include "cascadence/input_table.hpp"
#include "cascadence/losses.hpp"
#include "cascadence/matrix.hpp"
#include "cascadence/sparse.hpp"
#include "cascadence/table.hpp"

// Numerical routines.
#include "cascadence/linalg.hpp"
#include "cascadence/metrics.hpp"
#include "cascadence/networks.hpp"
#include "cascadence/nmf.hpp"
#include "cascadence/topics.hpp"

// Models.
#include "cascadence/block_model.hpp"
#include "cascadence/cascades.hpp"
#include "cascadence/hawkes.hpp"
#include "cascadence/houston.hpp"
#include "cascadence/interrate.hpp"
#include "cascadence/links.hpp"
#include "cascadence/mixture.hpp"
#include "cascadence/monitor.hpp"
#include "cascadence/stream.hpp"

#endif
