target_sources(cistern PRIVATE
  byte_source.cpp
  field_reader.cpp
  key_expansion.cpp
  key_reader.cpp
  server_key_file.cpp
  value_reader.cpp
  value_writer.cpp)
