target_sources(cistern PRIVATE general.cu packing.cu tensor.cu tensor_bytes.cu)
