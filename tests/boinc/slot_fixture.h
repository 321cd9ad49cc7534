// The program in a slot folder that the test lays out as the client would. This is far quicker than the real client.
#pragma once

#include <fmt/core.h>

#include "tests/harness/fallbacks.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {

inline constexpr std::string_view kAccountKey = "0123456789abcdef0123456789abcdef";

class Slot : public ProgramTest {
 protected:
  Slot() {
    write_unit("converge", "2^71", "1e7");
    folder_.write("slot/unit.json", "<soft_link>../unit.json</soft_link>\n");
    folder_.write("slot/result.json", "<soft_link>../projects/p/output_r1730901990_0</soft_link>\n");
    folder_.write("projects/p/app_info.xml", "");
    folder_.write("account_p.xml", "<account><master_url>http://127.0.0.1/a&amp;b/</master_url></account>");
    assign("<gpu_device_num>-1</gpu_device_num>\n<ncpus>1</ncpus>");
  }

  void TearDown() override { expect_no_fallback_in(log()); }

  void assign(const std::string& lines) const {
    folder_.write("slot/init_data.xml",
                  fmt::format("<app_init_data>\n<app_name>burro_collatz</app_name>\n<authenticator>{}</authenticator>\n"
                              "<project_dir>{}</project_dir>\n{}\n</app_init_data>\n",
                              kAccountKey, (folder_ / "projects/p").string(), lines));
  }

  void assign_gpu(const std::string& type, int index) const {
    assign(
        fmt::format("<gpu_type>{0}</gpu_type>\n<gpu_device_num>{1}</gpu_device_num>\n"
                    "<gpu_opencl_dev_index>{1}</gpu_opencl_dev_index>",
                    type, index));
  }

  [[nodiscard]] Command task(const Words& arguments = {}) const {
    Command command = burro(arguments);
    command.folder /= "slot";
    return command;
  }

  [[nodiscard]] std::string log() const {
    return folder_.has("slot/stderr.txt") ? folder_.read("slot/stderr.txt") : "";
  }

  // Runs the task, and gives the note that asks the client for another try: the delay, the reason, "notice".
  std::string expect_temporary_exit(const Words& arguments = {}) const {
    EXPECT_THAT(run_to_end(task(arguments)), exits(0));
    EXPECT_FALSE(folder_.has("slot/boinc_finish_called")) << log();
    return folder_.read("slot/boinc_temporary_exit");
  }

  void expect_finish(const Words& arguments = {}) const {
    EXPECT_THAT(run_to_end(task(arguments)), exits(0));
    EXPECT_TRUE(folder_.has("slot/boinc_finish_called"));
    EXPECT_EQ(folder_.read("projects/p/output_r1730901990_0"), expected_) << log();
  }

  void know_the_answer() { expected_ = unbroken_result("cpu"); }

  void use_a_gpu() {
    pretend_gpus("NVIDIA Corporation");
    assign_gpu("NVIDIA", 0);
  }

  std::string expected_;
};

}  // namespace burro::test
