// Plays a virus scanner: as soon as the named file exists, it holds it open for two seconds, and lets nobody rename it.
#include <windows.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  std::fputs("Watching\n", stderr);
  std::fflush(stderr);
  while (CreateFileA(argv[1], GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr) ==
         INVALID_HANDLE_VALUE)
    Sleep(1);
  Sleep(2000);
  std::fputs("Held it\n", stderr);
}
