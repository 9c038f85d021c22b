target_sources(cistern PRIVATE bundle_maker.cu compact.cu compact_fed.cu resident.cu streamed.cu)
