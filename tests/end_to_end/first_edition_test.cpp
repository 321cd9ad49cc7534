// Runs that a release began end with that release's bytes, though their files are now corrected or refused.
// tests/formats/first_edition/ has each unit, its checkpoint after one epoch, and its result.
#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {
namespace {

class FirstEdition : public ProgramTest {
 protected:
  FirstEdition() { copy(source_file("tests/formats/first_edition"), folder_.path()); }

  [[nodiscard]] Outcome run(const std::string& name, Words options = {}) const {
    options.insert(options.begin(), {"run", name + ".json", "--device", "host", "--json"});
    return run_to_end(burro(options));
  }
};

TEST_F(FirstEdition, AFolderFinishesAsItBeganButAFreshRunFollowsTodaysRules) {
  for (const std::string name : {"last_batch", "sigmoid", "warmup", "statistics"}) {
    SCOPED_TRACE(name);
    folder_.write(name + "/checkpoint", folder_.read(name + ".checkpoint"));
    answer_of({"show", name + "/checkpoint", "--unit", name + ".json"});
    const Outcome resumed = run(name);
    EXPECT_THAT(resumed, testing::AllOf(exits(0, "goes on as it began"), exits(0, "Resuming at epoch 2/3")));
    EXPECT_EQ(resumed.out, folder_.read(name + ".result"));
    EXPECT_THAT(run(name), exits(0, "finished already"));

    const Outcome fresh = run(name, {"--fresh"});
    EXPECT_THAT(fresh, exits(name == "warmup" ? 2 : 0));
    EXPECT_NE(fresh.out, resumed.out);
  }
}

TEST_F(FirstEdition, ALegGoesOnFromItsState) { EXPECT_EQ(run("leg").out, folder_.read("leg.result")); }

TEST_F(FirstEdition, AnotherUnitsWorkDoesNotLiftARefusal) {
  folder_.write("warmup/checkpoint", folder_.read("sigmoid.checkpoint"));
  EXPECT_THAT(run("warmup"), exits(2, "outlasts the run"));
}

}  // namespace
}  // namespace burro::test
