#include "server/boinc/issued_job.h"

#include "support/errors.h"
#include "support/files.h"
#include "support/sha256.h"
#include "worker/kinds.h"

namespace burro::server {
namespace {

// Without its campaign, a job's kind shows in the number of its files.
std::vector<std::string> output_names(const IssuedJob& job, std::size_t count) {
  if (job.campaign) return job.campaign->kind().outputs();
  const auto has_as_many = [&](const Kind& kind) { return kind.outputs().size() == count; };
  const auto kind = std::find_if(kinds().begin(), kinds().end(), has_as_many);
  return (kind == kinds().end() ? kinds().front() : *kind).outputs();
}

// BOINC makes each of its numbered folders at the first upload to it, so a volunteer can withhold one of those.
bool is_upload_disk_missing(const std::filesystem::path& upload) {
  const std::filesystem::path folder = std::filesystem::absolute(upload).parent_path();
  if (file_exists(folder)) return false;
  const bool is_numbered = folder.filename().string().find_first_not_of("0123456789abcdef") == std::string::npos;
  return !is_numbered || !file_exists(folder.parent_path()) || is_empty(folder.parent_path());
}

ResultFiles files_of(const IssuedJob& job, const Paths& uploads) {
  const std::vector<std::string> names = output_names(job, uploads.size());
  require_claim(uploads.size() == names.size(),
                fmt::format("it has {} files, and needs {}", uploads.size(), names.size()));
  ResultFiles files;
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    if (is_upload_disk_missing(uploads[i])) throw DiskError{"read", uploads[i], "its folder is missing"};
    const std::uint64_t limit_of_any_unit = i == 0 ? kMaxResultBytes : kMaxOtherOutputBytes;
    files[names[i]] = {uploads[i], job.unit ? job.unit->needs.output_bytes.at(i) : limit_of_any_unit};
  }
  return files;
}

}  // namespace

std::optional<IssuedJob> IssuedJob::called(Project& project, const std::string& text) {
  const std::optional<JobName> name = JobName::parse(text);
  if (!name) return std::nullopt;
  IssuedJob job{*name};
  if (project.ledger().campaign(name->campaign)) {
    job.campaign = project.campaign(name->campaign);
    job.unit = project.ledger().unit(job.campaign->row().id, name->unit);
    if (job.unit && !name->is_for(job.unit->digest)) job.unit.reset();
  }
  return job;
}

Outputs IssuedJob::read(const Paths& uploads) const try {
  Outputs outputs;
  for (const auto& [output, file] : files_of(*this, uploads)) outputs[output] = file.read();
  return outputs;
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

Outputs IssuedJob::read_checked(const Paths& uploads) const try {
  Outputs outputs = read(uploads);
  const std::string& text = outputs.at(std::string{kResultName});
  const Json result = parse_result(text);
  const std::string digest = unit_digest(result.at("unit"));
  require_claim(unit ? digest == unit->digest : name.is_for(digest), "it answers another unit than the one issued");
  try {
    check_result(result, text, files_of(*this, uploads));
  } catch (const WrongResult& error) {
    throw RefutedResult{error.what()};
  }
  return outputs;
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

std::string IssuedJob::parting_text(const Outputs& one, const Outputs& other) const try {
  const auto find = campaign ? campaign->kind().checker.first_difference : nullptr;
  const std::string file{kResultName};
  return find != nullptr ? ": they part " + find(parse_result(one.at(file)), parse_result(other.at(file))) : "";
} catch (const InputError&) {
  return "";
} catch (const Json::exception&) {
  return "";
}

Claim IssuedJob::claim_of(const ReturnedCopy& copy) const try {
  return {copy.contribution, sha256(read(copy.uploads).at(std::string{kResultName}))};
} catch (const WrongResult&) {
  return {copy.contribution, fmt::format("unreadable copy {}", copy.contribution.copy)};
}

}  // namespace burro::server
