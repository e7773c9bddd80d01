// A program that links the library, and shares a vector with a plugin that does too.
// usage: loader <plugin> <back end>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>
#include <stdexcept>

int main(int argc, char** argv) try {
  using Values = skepu::Vector<std::int64_t>;
  void* plugin = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (plugin == nullptr) throw std::runtime_error(argc == 3 ? dlerror() : "give two arguments");
  const auto doubleEach = reinterpret_cast<void (*)(Values*)>(dlsym(plugin, "doubleEach"));

  skepu::setGlobalBackendSpec(skepu::BackendSpec(argv[2]).setDevices(1));
  Values values(1'000'000, 1);
  std::int64_t* kept = values.data();
  doubleEach(&values);
  alarm(120);
  if (fork() == 0) _exit(kept[1] == 2 ? 0 : 1);
  if (int status = 0; wait(&status) < 0 || status != 0)
    throw std::runtime_error("the child failed");
  kept[0] += 5;
  doubleEach(&values);
  dlclose(plugin);  // The second call may still be queued.
  std::cout << skepu::Reduce(std::plus<std::int64_t>()).setBackend("cpu")(values) << " after "
            << skepu::transferStats().launches << " launches\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
