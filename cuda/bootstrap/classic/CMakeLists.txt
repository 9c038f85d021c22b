target_sources(cistern PRIVATE classic_bulk.cu classic_double.cu classic_pair.cu classic_single.cu)
