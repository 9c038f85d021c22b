#pragma once

// The whole C++ interface, but for the adaptors that need CUDA's headers.
// docs/library.md walks through it.

#include <cistern/blocks.hpp>
#include <cistern/bootstrap_statistics.hpp>
#include <cistern/ciphertexts.hpp>
#include <cistern/context.hpp>
#include <cistern/device.hpp>
#include <cistern/encrypted.hpp>
#include <cistern/error.hpp>
#include <cistern/files.hpp>
#include <cistern/integer.hpp>
#include <cistern/integer_group.hpp>
#include <cistern/integer_type.hpp>
#include <cistern/keys.hpp>
#include <cistern/lookup_table.hpp>
#include <cistern/operands.hpp>
#include <cistern/parameters.hpp>
#include <cistern/policy.hpp>
#include <cistern/pool.hpp>
#include <cistern/pool_statistics.hpp>
#include <cistern/server.hpp>
#include <cistern/stream.hpp>
#include <cistern/warm_up.hpp>
