#pragma once

#include <stdexcept>

namespace cistern {

/// Base of every exception that Cistern throws. The library stays usable after one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input was refused. Nothing was launched or changed.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The device has no room for an allocation, even with the pool's cache emptied.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The device or its driver reported a failure.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The device has failed for good, as after a kernel's illegal access. Only a new process can use
/// it.
class DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A pool in checking mode found a write past the end of a block.
class Overrun : public Error {
 public:
  using Error::Error;
};

}  // namespace cistern
