#include "cuda/bootstrap/multi_bit_bulk.cuh"
namespace cistern::detail {
const BootstrapVariant kMultiBitBulk = multi_bit_bulk_variant<4, 0>("multi_bit_bulk");
}
