// Where a save puts its bytes: open descriptors, files that must stay, and saves at the same time.
#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <functional>
#include <thread>

#include "io/fixture.hpp"
#include "skepu/runtime/files.hpp"
#include "skepu/tune/plan.hpp"

namespace support {
namespace {

using SavingTest = FileTest;

/// Runs `body` in a child process, which must return true.
bool succeedsInChild(const std::function<bool()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    bool succeeded = false;
    try {
      succeeded = body();
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
    }
    std::fflush(nullptr);
    _exit(succeeded ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// As a shell's redirection does.
void redirect(int descriptor, const std::string& file, int flags) {
  if (dup2(open(file.c_str(), flags), descriptor) != descriptor) _exit(2);
}

/// Root may write any file, so it becomes an ordinary user.
void dropPrivileges() {
  constexpr unsigned kNobody = 65534;
  if (geteuid() != 0) return;
  if (setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0) _exit(2);
}

TEST_F(SavingTest, StandardOutputGetsTheDataInTheProgramsOrder) {
  fs::create_symlink("/dev/stdout", folder_ / "link");
  for (const std::string& name :
       std::vector<std::string>{"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1",
                                "/proc/thread-self/fd/1", folder_ / "link"}) {
    for (const int flag : {O_APPEND, O_TRUNC}) {
      const std::string log = fileWith("log", "before ");
      EXPECT_TRUE(succeedsInChild([&] {
        redirect(STDOUT_FILENO, log, O_WRONLY | flag);
        std::cout << "a ";
        Vector<int>{1, 2}.save(name);
        std::printf("b ");
        skepu::saveMtx(name, Vector<int>{3});
        return static_cast<bool>(std::cout << 'c');
      }));
      EXPECT_EQ(contentsOf(log),
                std::string(flag == O_APPEND ? "before " : "") +
                    "a 1 2 b %%MatrixMarket matrix array integer general\n1 1\n3\nc")
          << name;
    }
  }
}

TEST_F(SavingTest, AnyOpenDescriptorIsAddedTo) {
  const std::string log = fileWith("log", "before ");
  const Vector<int> v{1, 2};
  io::save(folder_ / "v.npy", v);
  const int descriptor = open(log.c_str(), O_WRONLY | O_APPEND);
  const std::string ofParent = "/proc/" + std::to_string(getpid()) + "/fd/";
  skepu::saveNpy("/dev/fd/" + std::to_string(descriptor), v);
  EXPECT_TRUE(succeedsInChild([&] {
    redirect(STDERR_FILENO, log, O_WRONLY | O_APPEND);
    v.save("/dev/stderr");
    v.save(ofParent + std::to_string(descriptor), ",");
    return true;
  }));
  close(descriptor);
  EXPECT_EQ(contentsOf(log), "before " + contentsOf(folder_ / "v.npy") + "1 2 1,2,");
}

TEST_F(SavingTest, SocketThatDoesNotBlockGetsEverything) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  ASSERT_EQ(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
  std::size_t received = 0;
  std::thread reader([&] {
    std::array<char, 512> block{};
    for (ssize_t got = 0; (got = read(ends[1], block.data(), block.size())) > 0;) {
      received += static_cast<std::size_t>(got);
    }
  });
  EXPECT_NO_THROW(Vector<int>(500'000, 7).save("/dev/fd/" + std::to_string(ends[0])));
  close(ends[0]);
  reader.join();
  close(ends[1]);
  EXPECT_EQ(received, 1'000'000U);
}

TEST_F(SavingTest, FileThatIsInUseAsInputOrOutputStays) {
  const std::string log = fileWith("log", "old");
  const int descriptor = open(log.c_str(), O_RDONLY);
  const std::string name = "/dev/fd/" + std::to_string(descriptor);
  EXPECT_ERROR(IoError, Vector<int>{1}.save(name), name, "not open for writing");
  EXPECT_ERROR(IoError, skepu::ExecPlan().save(name), name, "open descriptor");
  close(descriptor);
  EXPECT_TRUE(succeedsInChild([&] {
    redirect(STDOUT_FILENO, log, O_WRONLY | O_APPEND);
    return throws<IoError>([&] { Vector<int>{1}.save(log); }, {"own output", "/dev/stdout"});
  }));
  EXPECT_EQ(contentsOf(log), "old");
}

TEST_F(SavingTest, LoadGoesOnWhereTheProgramLeftItsInput) {
  const std::string text = fileWith("text", "2\n7 8\n");
  const std::string matrix =
      fileWith("mtx", "2\n%%MatrixMarket matrix array real general\n2 1\n7\n8\n");
  for (const std::string& input : {text, matrix}) {
    EXPECT_TRUE(succeedsInChild([&] {
      redirect(STDIN_FILENO, input, O_RDONLY);
      std::size_t count = 0;
      std::cin >> count;
      Vector<int> v;
      input == text ? v.load("/dev/stdin", count)
                    : void(v = skepu::loadMtx<Vector<int>>("/dev/stdin"));
      return holds(v, {7, 8});
    })) << input;
  }
}

TEST_F(SavingTest, FileWithoutWritePermissionStays) {
  fs::permissions(folder_, fs::perms::all);
  for (const char* name : {"a.txt", "a.npy", "a.mtx", "a.json"}) {
    fs::permissions(fileWith(name, "old"), fs::perms{0444});
  }
  fs::create_symlink("a.txt", folder_ / "link");
  EXPECT_TRUE(succeedsInChild([&] {
    dropPrivileges();
    const Vector<int> v{1};
    v.save(folder_ / "allowed");
    return throws<IoError>([&] { v.save(folder_ / "a.txt"); }, {"Permission denied", "writable"}) &&
           throws<IoError>([&] { v.save(folder_ / "link"); }, {"Permission denied"}) &&
           throws<IoError>([&] { io::save(folder_ / "a.npy", v); }, {"Permission denied"}) &&
           throws<IoError>([&] { io::save(folder_ / "a.mtx", v); }, {"Permission denied"}) &&
           throws<IoError>([&] { skepu::ExecPlan().save(folder_ / "a.json"); },
                           {"Permission denied"});
  }));
  for (const char* name : {"a.txt", "a.npy", "a.mtx", "a.json"}) {
    EXPECT_EQ(contentsOf(folder_ / name), "old");
  }
}

TEST_F(SavingTest, NewContentsAreNeverMorePublicThanTheOld) {
  const std::string file = fileWith("a", "old");
  fs::permissions(file, fs::perms{0640});
  skepu::detail::replaceFile(file, [](const std::string& draft) {
    EXPECT_EQ(fs::status(draft).permissions(), fs::perms{0600});
  });
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0640});

  const mode_t old = umask(027);
  Vector<int>{1}.save(folder_ / "new");
  umask(old);
  EXPECT_EQ(fs::status(folder_ / "new").permissions(), fs::perms{0640});
}

/// Two children of one process start from the same state, as two runs of a program in containers
/// do.
TEST_F(SavingTest, NameOfADraftDependsOnNoProcessIdOrCounter) {
  std::array<std::string, 2> names;
  for (std::string& name : names) {
    ASSERT_TRUE(succeedsInChild([&] {
      skepu::detail::replaceFile(folder_ / "a", [](const std::string& draft) {
        std::ofstream(draft) << draft << ' ' << getpid();
      });
      return true;
    }));
    std::string id;
    std::ifstream(folder_ / "a") >> name >> id;
    name = fs::path(name).filename();
    if (const std::size_t at = name.find(id); at != std::string::npos) name.erase(at, id.size());
  }
  EXPECT_NE(names[0], names[1]);
}

}  // namespace
}  // namespace support
