# Writes OUTPUT, a C++ file that defines burro::opencl::embedded_source() over FILES, which lie under ROOT.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <map>

#include \"kernels/opencl/embedded_source.h\"

std::string_view burro::opencl::embedded_source(std::string_view name) {
  static const std::map<std::string_view, std::string_view> sources{
${entries}  };
  return sources.at(name);
}
")
