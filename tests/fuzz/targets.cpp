#include "tests/fuzz/targets.h"

#include <nlohmann/json.hpp>

#include "checkpoint/frame.h"
#include "server/project/referee.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "tests/harness/paths.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/temporary_folder.h"
#include "tests/harness/token_bytes.h"
#include "worker/jobs/train/state/unfinished_run.h"
#include "worker/kinds.h"
#include "workunits/train/stored_model.h"
#include "workunits/train/weights/hugging_face.h"
#include "workunits/whole_number.h"

namespace burro::test {
namespace {

using namespace std::string_literals;

std::string kept(const std::string& name) { return read_file(source_file("tests/formats/" + name), 1 << 20); }

// It holds the data of a training unit.
const TemporaryFolder& workshop() {
  static const TemporaryFolder folder;
  if (!folder.has("x.npy")) {
    for (const char* name : {"x.npy", "y.npy", "test_x.npy", "test_y.npy"})
      folder.write(name, kept("train_1/"s + name));
  }
  return folder;
}

std::filesystem::path as_file(const std::string& bytes) {
  workshop().write("input", bytes);
  return workshop() / "input";
}

// Whatever name the input gives, it reaches no file outside the workshop.
std::filesystem::path in_workshop(const std::string& name) {
  return workshop() / std::filesystem::path{name}.filename();
}

void parse_net(const std::string& bytes) {
  nn::Graph net = nn::parse_netdef(bytes);
  if (nn::parse_netdef(nn::canonical_netdef(net)).layers() != net.layers())
    throw std::logic_error{"the canonical netdef is another net"};
  net.infer_types({3, 32, 32});
}

void parse_unit(const std::string& bytes) {
  const std::unique_ptr<Unit> unit = load_unit(as_file(bytes), in_workshop);
  static_cast<void>(unit->canonical().dump());
  static_cast<void>(unit->describe());
}

void parse_campaign(const std::string& bytes) {
  std::filesystem::remove_all(workshop() / "campaigns");
  server::Project project{workshop().path(), server::Project::IfMissing::kCreate};
  server::Referee{project}.waiting_units(project.adopt(as_file(bytes), server::Project::Adoption::kAdd), 2);
}

// As inputs with labels, as labels, or as inputs alone.
void parse_data(const std::string& bytes) {
  as_file(bytes);
  for (const Json& data : {Json{{"x", "input"}}, Json{{"x", "x.npy"}, {"y", "input"}}}) {
    try {
      DataSet::load(data, {.are_labels = true}, in_workshop);
      return;
    } catch (const InputError&) {
      continue;
    }
  }
  DataSet::load({{"x", "input"}}, {}, in_workshop);
}

void parse_tokens(const std::string& bytes) {
  as_file(bytes);
  const DataSet set = DataSet::load({{"tokens", {"input", "input"}}, {"context", 2}, {"token_type", "uint16"}},
                                    {.are_labels = true, .takes_tokens = true}, in_workshop);
  static_cast<void>(set.train.y.value().value(2 * set.train.x.count - 1));
}

void parse_columns(const std::string& bytes) {
  as_file(bytes);
  workshop().write("table.csv", read_file(source_file("tests/formats/train_table_1/table.csv"), 1 << 20));
  DataSet::load({{"x", "table.csv"}, {"label", "kind"}, {"columns", "input"}}, {.are_labels = true}, in_workshop);
}

void parse_unfinished_run(const std::string& bytes) {
  workshop().write(std::string{train::kUnfinishedName}, bytes);
  workshop().write("checkpoint", read_file(source_file("tests/formats/train_table_1/checkpoint"), 1 << 20));
  StoredModel::from(train::UnfinishedRun::read(workshop().path()).model);
}

void parse_config(const std::string& bytes) {
  workshop().write("hugging_face/" + std::string{kConfigName}, bytes);
  static_cast<void>(HuggingFaceConfig::read(workshop() / "hugging_face").net.tensors());
}

void parse_state(const std::string& bytes) {
  const std::filesystem::path folder = source_file("tests/formats/train_leg_1");
  const std::unique_ptr<Unit> unit = load_unit(folder / "unit.json", [&](const std::string& name) {
    return name == "state.safetensors" ? as_file(bytes) : folder / name;
  });
  const std::unique_ptr<Job> job = unit->make_job({});
  static_cast<void>(job->position() + *job->save() + job->progress().note);
}

// The first byte says what the rest is. A state stands behind a checksum, which the fuzzer could not forge.
void parse_checkpoint(const std::string& bytes) {
  static const std::array units{load_unit(source_file("tests/formats/delay_1/unit.json")),
                                load_unit(source_file("tests/formats/train_1/unit.json"))};
  if (bytes.empty()) return;
  const std::size_t which = static_cast<unsigned char>(bytes.front()) % 3;
  if (which == units.size()) return static_cast<void>(frame_in(bytes.substr(1)));
  const std::unique_ptr<Job> job = units.at(which)->make_job({});
  job->restore(checkpoint::state_from(bytes.substr(1)));
  static_cast<void>(job->position() + *job->save() + job->progress().note);
}

void parse_upload(const std::string& bytes) try {
  const std::string text = ResultFile{as_file(bytes), 1 << 20}.read();
  const Json result = parse_result(text);
  const std::string format = result.at("unit").contains("leg") ? "train_leg_1" : "train_1";
  check_result(result, text,
               {{"model.safetensors", {source_file("tests/formats/" + format + "/model.safetensors"), 1 << 20}}});
} catch (const WrongResult& error) {
  throw InputError{error.what()};
}

std::string state_of(const std::string& format) { return *frame_in(kept(format + "/checkpoint"))->state; }

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets{
      {"number",
       {[](const std::string& bytes) { parse_whole_number(bytes); }, {"3 * 2^38 - 1", "1,000,000", "1.5e12 + 0xff"}}},
      {"netdef",
       {parse_net,
        {"rt2-rp24x20-flip-noise0.2-2*(8c3z{stride=1x2,relu}-bn-mp2)-drop{p=0.3}-gap-10n{nobias}",
         "8ct2-relu6-fftconv9{nobias}-res(rms{eps=1e-5}-attn2{causal,rope=100,kv=1,qknorm})-gelu{tanh}-4c1x3{causal,"
         "dilation=2}"}}},
      {"unit",
       {parse_unit,
        {kept("train_1/unit.json"), R"({"arithmetic": 2, )" + kept("train_1/unit.json").substr(1),
         kept("glide_1/unit.json"), kept("verify_1/unit.json"),
         "\xEF\xBB\xBF// A search\r\n" + kept("delay_1/unit.json")}}},
      {"campaign",
       {parse_campaign,
        {R"({"kind": "range", "goal": "delay", "start": "2^71", "count": 1e15, "unit_minutes": 1, "device": "h200"})",
         R"({"kind": "range", "goal": "glide", "start": 3, "stop": "2^68", "unit_count": "2^40", "copies": 1, "audit_segments": 2})",
         R"({"kind": "sweep", "grid": {"batch": [4, 8]}, "seeds": 2, "trials": 2, "measure": "holdout_loss",
             "random": {"optimizer.rate": {"from": 1e-4, "to": 1e-2, "log": true}},
             "unit": {"kind": "train", "net": "9n", "data": {"x": "x.npy", "y": "y.npy"}}})",
         R"({"kind": "sweep", "halving": {"epochs": 1, "factor": 2}, "seeds": 2, "leg_minutes": 1, "device": "cpu",
             "unit": {"net": "9n", "epochs": 4, "data": {"x": "x.npy", "y": "y.npy"}}})",
         R"({"kind": "rounds", "workers": 2, "leg_steps": 3, "outer": {"rate": 1, "momentum": 0.5},
             "unit": {"net": "9n", "epochs": 4, "data": {"x": "x.npy", "y": "y.npy"}}})",
         R"({"kind": "sweep", "swarm": {"batch": {"from": 1, "to": 9}}, "particles": 3, "generations": 2,
             "unit": {"kind": "train", "net": "9n", "data": {"x": "x.npy", "y": "y.npy"}}})"}}},
      {"idx", {parse_data, {"\0\0\x08\x01\0\0\0\x03\0\1\2"s, "\0\0\x0D\x02\0\0\0\x01\0\0\0\x01\x3F\x80\0\0"s}}},
      {"tokens", {parse_tokens, {npy_tokens({1, 2, 3}, 8), llmc_shard({1, 2, 3}, 2), bare_tokens({1, 2, 3}, 2)}}},
      {"npy", {parse_data, {kept("train_1/test_x.npy"), kept("train_1/test_y.npy")}}},
      {"csv",
       {parse_data,
        {"A title\r\n\r\nwidth;\"label\"\r\n1,5;cat\r\n2,25;dog\r\n\n", "1\t2\n3e1\t4.5\n\n",
         "port,age,label\nS,1,0\n12\" C,NA,1\n,3,\n"}}},
      {"columns", {parse_columns, {kept("train_table_1/columns.json")}}},
      {"unfinished", {parse_unfinished_run, {kept("train_table_1/unfinished.json")}}},
      {"safetensors",
       {[](const std::string& bytes) { StoredModel::from(read_safetensors(as_file(bytes))); },
        {kept("train_images_1/model.safetensors"), kept("train_2/model.safetensors"),
         kept("train_3/model.safetensors")}}},
      {"config", {parse_config, {R"({"model_type": "qwen3", "vocab_size": 9, "hidden_size": 8, "num_hidden_layers": 2,
          "num_attention_heads": 2, "intermediate_size": 5, "rope_parameters": {"rope_theta": 100}})"}}},
      {"state", {parse_state, {kept("train_leg_1/state.safetensors")}}},
      {"checkpoint",
       {parse_checkpoint, {'\0' + state_of("delay_1"), '\1' + state_of("train_1"), '\2' + kept("delay_1/checkpoint")}}},
      {"result",
       {parse_upload,
        {kept("delay_1/result.json"), gzipped(kept("converge_1/result.json")), kept("glide_1/result.json"),
         kept("verify_1/result.json"), kept("train_1/result.json"), kept("train_leg_1/result.json")}}},
  };
  return targets;
}

}  // namespace burro::test
