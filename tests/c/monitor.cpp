// A monitor gives the forecasts of the batch functions, through C++ and directly through C.
#include <cascadence.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

using namespace cascadence;

static void expect(bool condition, int line) {
    if (!condition) {
        std::fprintf(stderr, "monitor.cpp:%d failed\n", line);
        std::exit(1);
    }
}

#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

static const double start = 1700006400;

static void test_refresh(const Model &model) {
    const std::vector<Event> events{{"a", "bob", "12.0", start + 120},
                                    {"a", "12", "NA", start + 60},
                                    {"b", "cy", "", start + 180},
                                    {"a", "eve", "bob", start + 300}};
    MonitorOptions options;
    options.every = 600;
    options.reach = {2};
    options.keep = {"title"};
    Monitor monitor(model, options);
    for (const auto &event : events) {
        monitor.push(event);
    }
    InputTable table;
    table.add("cascade", Strings{"b"})
        .add("user", Strings{"cy"})
        .add("parent", Strings{""})
        .add("time", std::vector<double>{start + 180})
        .add("title", Strings{"Storm"});
    EXPECT(monitor.push(table) == 0);
    EXPECT(!monitor.poll());

    GrowthOptions growth;
    growth.now = start + 600;
    growth.rank_by = "growth";
    const auto expected = model.forecast(Dataset::from_events(events), growth).numbers("increment");
    EXPECT(monitor.forecast(growth).numbers("increment") == expected);
    EXPECT(monitor.forecast_cascade("b", growth).texts("title") == Strings{"Storm"});

    Monitor resumed = Monitor::from_bytes(monitor.to_bytes());
    resumed.replace_model(model);
    resumed.skip_row();
    resumed.advance_to(start + 601);
    const auto refresh = resumed.poll();
    EXPECT(refresh && refresh->time == start + 600 && refresh->scores.rows() == 0);
    EXPECT(refresh->forecasts.numbers("increment") == expected);
    EXPECT(refresh->alerts.texts("id").at(0) == "a");
    EXPECT(refresh->alerts.numbers("probability").at(0) == 1);
    EXPECT(resumed.describe().numbers("rows") == std::vector<double>{6});

    double time = 0;
    cascadence_table *forecasts = nullptr;
    EXPECT(cascadence_monitor_poll(resumed.get(), nullptr, &time, &forecasts, nullptr, nullptr,
                                   nullptr) == CASCADENCE_OK);
    EXPECT(std::isnan(time) && forecasts == nullptr);
    EXPECT(cascadence_monitor_push_snapshot(resumed.get(), "a", NAN, NAN, 1, nullptr) ==
           CASCADENCE_INVALID);
    EXPECT(cascadence_monitor_push_event(nullptr, "a", nullptr, nullptr, start, nullptr) ==
           CASCADENCE_INVALID);
}

int main() {
    TrainOptions training;
    training.epochs = 1;
    const Model model = Model::train(Dataset::simulate(40, 1000, 0), 0, 86400, training);
    test_refresh(model);
    const auto counts =
        model.backtest_periods(Dataset::simulate(60, 1000, 1), 7 * 86400).numbers("cascades");
    EXPECT(counts.size() > 3 && std::accumulate(counts.begin(), counts.end(), 0.0) == 60);
}
