// Bootstraps over a pool of its own making, with a toy key.

#include <cistern/cistern.hpp>

int main() {
  cistern::ParameterSpec spec = cistern::Parameters::named("classic_1_1").spec();
  spec.lwe_dimension = 12;
  spec.insecure = true;
  const cistern::Parameters parameters(spec);
  const cistern::ClientKey client(parameters);
  const std::vector<std::uint64_t> messages{0, 1, 2, 3};
  const std::vector<std::uint64_t> table{2, 0, 3, 1};

  const cistern::Pool pool;
  cistern::Context context(pool);
  cistern::Stream stream = context.create_stream();
  const auto key = context.upload(client.make_server_key());
  auto data = context.upload(client.encrypt(messages), stream);
  auto switched = context.allocate(parameters.small_dimension(), data.count(), stream);
  context.keyswitch(key, data, switched, stream);
  context.bootstrap(key, context.upload(cistern::LookupTable(parameters, table), stream), switched,
                    data, stream);
  return client.decrypt(context.download(data, stream)) == table ? 0 : 1;
}
