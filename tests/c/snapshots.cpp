// Trains and forecasts on an in-memory table of counts per period.
#include <cascadence.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

using namespace cascadence;

static void expect(bool condition, int line) {
    if (!condition) {
        std::fprintf(stderr, "snapshots.cpp:%d failed\n", line);
        std::exit(1);
    }
}

#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

int main() {
    std::vector<std::int64_t> cascades, years, counts;
    for (std::int64_t cascade = 0; cascade < 60; ++cascade) {
        for (std::int64_t age = 0; age < 4; ++age) {
            cascades.push_back(cascade);
            years.push_back(1960 + cascade + age);
            counts.push_back(100 + cascade * 37 % 61 * 20);
        }
    }
    InputTable table;
    table.add("cascade", cascades).add("time", years).add("count", counts);
    DataOptions data_options;
    data_options.counts = "per-period";
    const auto data = Dataset::from_table(table, data_options);
    TrainOptions train_options;
    train_options.epochs = 3;
    const auto model = Model::train(data, 0, 4, train_options);

    GrowthOptions options;
    options.now = 2021;
    const auto forecasts = model.forecast(data, options);
    const auto statuses = forecasts.texts("status");
    EXPECT(statuses.front() == "expired" && statuses.back() == "ok");
    // The last cascade has had two of its four equal years.
    const double observed = forecasts.numbers("observed").back();
    EXPECT(observed == 2.0 * static_cast<double>(counts.back()));
    EXPECT(std::abs(std::log(forecasts.numbers("increment").back() / observed)) < 0.5);
}
