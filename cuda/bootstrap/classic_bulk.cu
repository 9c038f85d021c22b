#include "cuda/bootstrap/classic_bulk.cuh"
namespace cistern::detail {
const BootstrapVariant kClassicBulk = classic_bulk_variant<2, 2, 7, 0>("classic_bulk");
}
