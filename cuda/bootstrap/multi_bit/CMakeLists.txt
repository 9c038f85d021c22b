target_sources(cistern PRIVATE multi_bit_bulk.cu multi_bit_pair.cu multi_bit_quad.cu)
