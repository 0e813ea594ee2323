// A task holds the model, the settings, the data's fingerprint, the plan, the rounds and one chain.
// Its reply holds that chain after those rounds.
#include "run/remote.hpp"

#include "run/specification.hpp"

namespace bsur {

void advance_remotely(RunState& state, const Workspace& space, std::vector<Index> rounds,
                      const Delegate& delegate, const std::function<bool()>& keep_going) {
  Settings settings = state.settings;
  settings.layout.stream = state.streamed;
  std::vector<std::string> tasks;
  for (int chain = 0; chain < settings.chains; ++chain) {
    Archive task;
    task(state.model, settings);
    space.has_same_data(task);
    state.transfer_shared(task);
    task(rounds, chain, state.chains[chain]);
    tasks.push_back(std::move(task).seal());
  }
  const std::vector<std::string> replies = delegate(std::move(tasks), keep_going);
  if (replies.empty()) throw Cancelled("the fit was stopped before its first draw");
  require(length(replies) == settings.chains, "the delegate must return one reply per task");
  std::vector<Archive> opened;
  for (int chain = 0; chain < settings.chains; ++chain) {
    opened.emplace_back(replies[chain]);
    require(opened[chain].agrees(chain) && opened[chain].agrees(state.chains[chain].age),
            "the delegate must return the replies in the order of the tasks");
  }
  for (int chain = 0; chain < settings.chains; ++chain) opened[chain](state.chains[chain]);
}

class ChainWorker::Engine {
 public:
  explicit Engine(Data data) : data_(std::move(data)) {}

  std::string run(std::string_view bytes) {
    Archive task(bytes);
    Model model;
    Settings settings;
    task(model, settings);
    Workers workers;
    if (!space_) {
      state_.emplace(data_, std::move(model), settings);
      space_.emplace(*state_, workers);
    }
    RunState& state = state_.value();
    require(space_->has_same_data(task) && settings.seed == state.settings.seed,
            "this worker has other data, or serves another fit");
    state.transfer_shared(task);
    if (followed_ != state.stage) space_->follow_plan(workers);
    followed_ = state.stage;

    std::vector<Index> rounds;
    int index = 0;
    task(rounds, index);
    Chain& chain = state.chains.at(index);
    task(chain);
    Archive reply;
    reply(index, chain.age);
    for (const Index iterations : rounds) space_->advance(index, iterations, workers);
    reply(chain);
    chain.record.reset();
    return std::move(reply).seal();
  }

 private:
  Data data_;
  std::optional<RunState> state_;
  std::optional<Workspace> space_;
  int followed_ = -1;  ///< The stage whose plan the workspace is ready for.
};

ChainWorker::ChainWorker(Data data) : engine_(std::make_unique<Engine>(std::move(data))) {}
ChainWorker::ChainWorker(ChainWorker&&) noexcept = default;
ChainWorker& ChainWorker::operator=(ChainWorker&&) noexcept = default;
ChainWorker::~ChainWorker() = default;

std::string ChainWorker::run(std::string_view task) { return engine_->run(task); }

}  // namespace bsur
