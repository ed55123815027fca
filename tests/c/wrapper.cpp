// Tests of every class of the C++ wrapper.
#include <cascadence.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>

using namespace cascadence;

static int check_count;
#define EXPECT(...) ((__VA_ARGS__) ? void(++check_count) : (std::fprintf(stderr, "wrapper.cpp:%d failed\n", __LINE__), std::exit(1)))

template <class Exception, class Call> bool throws(Call call) {
    try {
        call();
    } catch (const Exception &) {
        return true;
    }
    return false;
}

static bool is_close(double a, double b, double tolerance = 1e-6) { return std::abs(a - b) < tolerance; }

static void test_layers() {
    Gru<double> gru(1, 2, 3);
    Mlp<float> mlp({2, 3, 1}, Activation::sigmoid);
    Adam<float> adam(mlp);
    const Matrix<double> x(3, 1, {1, -1, 2}), initial(2, 2, {1, 2, 3, 4});
    const auto actual = gru.forward_sequences(x, {3, 0}, initial);
    EXPECT(actual.last(0, 1) == actual.states(2, 1) && actual.last(1, 0) == 3);
    const auto loss = squared_error(actual.last, Matrix<double>(2, 2));
    EXPECT(gru.backward_sequences(x, loss.dy).d_initial(1, 1) == 2);
    gru.forward_sequences(x, {1, 2});
    EXPECT(gru.backward_sequences(x, {}, actual.states).d_initial.rows == 0);

    const Matrix<float> rows(2, 2, {1, 0, 0, 1});
    const auto train = [&](Mlp<float> &layer, Adam<float> &optimiser) {
        layer.backward(rows, cross_entropy(layer.forward(rows), {0, 1}).dy);
        optimiser.step(layer);
        return layer.parameters;
    };
    adam.set_learning_rate(0.5);
    const float bias = mlp.parameters.back();
    EXPECT(is_close(std::abs(train(mlp, adam).back() - bias), 0.5, 1e-3));
    Checkpoint checkpoint;
    checkpoint.put("gru", gru);
    checkpoint.put("mlp", mlp);
    checkpoint.put("adam", adam);
    const auto loaded = Checkpoint::from_bytes(checkpoint.to_bytes());
    auto restored_mlp = loaded.mlp<float>("mlp");
    auto restored_adam = loaded.adam<float>("adam");
    EXPECT(train(restored_mlp, restored_adam) == train(mlp, adam));
    EXPECT(loaded.gru<double>("gru").forward_sequences(x, {3, 0}, initial).last.values == actual.last.values);
    EXPECT(loaded.entries().texts("kind") == Strings{"gru", "mlp", "adam"});
    EXPECT(throws<Error>([&] { loaded.gru<float>("head"); }));
}

static void test_routines() {
    const Matrix<double> a(3, 2, {1, 2, 0, 0, 2, 4});
    EXPECT(is_close(pinv(a.view().transposed())(2, 1), 4.0 / 25));
    const auto fit = nmf(a.view(), 1);
    EXPECT(fit.converged && is_close(nmf_transform(fit.h.view(), a.view())(2, 0), fit.w(2, 0)));
    EXPECT(is_close(nnls(fit.w.view(), a.view())(0, 1), fit.h(0, 1)));
    EXPECT(throws<Error>([&] { nmf(a.view(), 5); }));

    const int starts[] = {0, 2, 2, 4}, columns[] = {0, 1, 1, 0};
    const double entries[] = {1, 2, 4, 2};
    const SparseView<double> sparse(3, 2, starts, columns, entries);
    EXPECT(nmf(a, 1).error < 1e-9 && nmf<double>(a, 1).converged && nmf(sparse, 1).error < 1e-7 && nmf(sparse.transposed(), 1).w.rows == 2);
    EXPECT(is_close(nmf_project(fit.h.view(), sparse)(2, 0), fit.w(2, 0)));
    const Matrix<double> incomplete(2, 2, {1, 2, 2, NAN}), mask(2, 2, {1, 1, 1, 0});
    NmfInput<double> partial(incomplete);
    partial.mask = mask.view();
    NmfOptions counts;
    counts.loss = CASCADENCE_KULLBACK_LEIBLER;
    const auto filled = nmf(partial, 1, counts);
    EXPECT(is_close(filled.w(1, 0) * filled.h(0, 1), 4, 1e-4));
    EXPECT(nmf_holdout_error(Matrix<float>(8, 8, std::vector<float>(64, 2)), 1) < 1e-5);

    Gru<float> gru(1, 4);
    Mlp<float> mlp({4, 1});
    AdamOptions options;
    options.learning_rate = 0.05;
    Adam<float> first(gru, options), second(mlp, options);
    const Matrix<float> x(2, 1, {1, 0});
    float residual = 1;
    for (int step = 0; step < 150; ++step) {
        const auto states = gru.forward(x, {CASCADENCE_ROOT, 0});
        residual = mlp.forward(states)(1, 0) - 3;
        gru.backward(x, mlp.backward(states, Matrix<float>(2, 1, {0, residual})));
        first.step(gru);
        second.step(mlp);
    }
    EXPECT(is_close(residual, 0, 0.05));

    const Graph path{4, {0, 1, 1, 2, 2, 3}};
    const auto topics = Topics::fit(path);
    EXPECT(topics.embed(path).cols == topics.anchors().size());
    EXPECT(is_close(log_error({0, 3, 7}, {1, 3, 1}).median_sle, 1) && auc({1, 2}, {0, 1}) == 1 && agreement({1, 1, 2}, {5, 5, 0}).ari == 1);
}

static void test_pipelines() {
    const auto data = Dataset::simulate(30, 1000, 1);
    TrainOptions options;
    options.model = "size";
    const auto model = Model::from_bytes(Model::train(data, 3600, 86400, options).to_bytes());
    const auto unseen = Dataset::from_events({{"c", "a", "", 0}, {"c", "b", "a", 5}});
    EXPECT(model.predict(unseen)[0].observed == 1 && unseen.ids() == Strings{"c"} && model.describe().window == 3600);
    EXPECT(is_close(model.evaluate(data).msle, model.evaluate(data).size_msle));
    EXPECT(throws<std::out_of_range>([&] { model.predict(data, {1, [](double) -> bool { throw std::out_of_range("mine"); }}); }));
    EXPECT(throws<Error>([] { Dataset::read("no such file"); }));

    const auto process = Hawkes::make({0.5}, {0.5}, Kernel::exponential({1}));
    const Events events{{1, 1, 2}, 0, 3};
    std::vector<double> gradient;
    EXPECT(is_close(process.log_likelihood(events, &gradient), -4.208722) && gradient.size() == 4);
    EXPECT(is_close(process.intensity(events, 1)[0], 0.5) && is_close(process.compensator(events, 0.5)[0], 0.25));
    const auto simulated = process.simulate(1000, 1);
    EXPECT(is_close(Hawkes::fit(simulated).branching_ratio(), 0.5, 0.15) && process.goodness(simulated).p_value > 0.001);
    EXPECT(is_close(process.forecast(simulated, 20).numbers("mean")[0], 20, 5));

    Stream stream;
    Table retired;
    stream.push(0, "Storm warning");
    stream.save("stream.bin");
    EXPECT(Stream::load("stream.bin").push_words(1, {"storm"}, &retired) == stream.push(1, "storm") && retired.rows() == 0);
    EXPECT(stream.clusters().rows() == stream.query(2).rows()  && stream.influences().rows() == 0);

    Stream live;
    live.feed(1, "Storm closes the port");
    EXPECT(live.feed(3, "Storm closes the port").events.rows() == 0);
    const auto late = live.feed(2, "Storm closes the port");
    EXPECT(late.cluster == 0 && late.probability > 0.5 && late.events.texts("event") == Strings{"born"});
    EXPECT(live.forecast(10).rows() == 1);
    live.skip_row();
    live.checkpoint("stream.bin");
    EXPECT(Stream::load("stream.bin").rows() == 4 && Stream::load("stream.bin").push(4, "Late goal wins the cup") > 1000000);

    StreamOptions stream_options;
    stream_options.stop_words = "warning\nlate";
    const auto refined = Stream::refine({3, 1, 2}, {"Late goal wins the cup", "Storm warning: storm, storm!", "Late goal wins the cup"}, stream_options);
    EXPECT(b_cubed(refined.clusters, {7, 5, 7}).f1 == 1 && refined.clusters[1] == 0);
    EXPECT(refined.stream.clusters().texts("words")[0] == "storm");
    EXPECT(refined.stream.clusters().texts("typical")[1] == "Late goal wins the cup");
    EXPECT(throws<std::exception>([] { Stream::refine({1, 2}, {"one"}); }));
}

// Reads the numeric cells of a CSV fixture in row-major order.
static std::vector<double> read_fault_fixture(const std::string &name) {
    std::ifstream file("faults/hawkes/" + name + ".csv");
    std::vector<double> values;
    file.ignore(100, '\n');
    for (double value; file >> value; file.ignore()) values.push_back(value);
    return values;
}

static void test_hawkes_fits() {
    const auto rounded = Hawkes::estimate({read_fault_fixture("whole-seconds")});
    EXPECT(is_close(rounded.process.branching_ratio(), 0.6, 0.1) && rounded.summary.numbers("resolution")[0] == 1);
    EXPECT(rounded.estimates.texts("name")[0] == "branching_ratio" && rounded.estimates.numbers("high")[0] > 0.6);

    Events runs{{}, 0, 100};
    const auto cells = read_fault_fixture("sequences");
    for (std::size_t offset = 0; offset < cells.size(); offset += 2) runs.sequences.push_back(std::uint32_t(cells[offset])), runs.times.push_back(cells[offset + 1]);
    const auto pooled = Hawkes::estimate(runs);
    EXPECT(is_close(pooled.process.parameters().baseline[0], 0.2, 0.05) && pooled.summary.numbers("sequences")[0] == 20);
    EXPECT(is_close(pooled.process.log_likelihood(runs), pooled.summary.numbers("log_likelihood")[0]));
    EXPECT(pooled.process.check(runs).residuals.rows() == runs.times.size());
    EXPECT(throws<Error>([&] { pooled.process.forecast(runs, 1); }));

    Events by_day;
    for (int day = 0; day < 10; ++day)
        for (int event = 0; event < 40; ++event) by_day.times.push_back(1709510400 + 86400 * day + 1000.5 * event + 37 * (event * day % 11));
    const auto daily_fit = Hawkes::fit(by_day);
    EXPECT(daily_fit.branching_ratio() < 0.15 && daily_fit.profile().texts("part")[0] == "daily");
    by_day.times.insert(by_day.times.begin(), 0);
    EXPECT(throws<Error>([&] { Hawkes::fit(by_day); }));

    MarkOptions magnitudes;
    magnitudes.law = CASCADENCE_GUTENBERG_RICHTER;
    magnitudes.min = 3;
    const auto etas = Hawkes::make({0.5}, {0.3}, Kernel::exponential({2}), 1).with_marks(magnitudes);
    EXPECT(is_close(etas.influence()[0], 0.3 / (1 - 1 / std::log(10))) && is_close(etas.branching_ratio(), etas.influence()[0]));
    const auto quakes = etas.simulate(1000, 1);
    FitOptions options;
    const char *bounds[] = {"decay=2"};
    options.bounds = bounds, options.bound_count = 1;
    const auto fitted = Hawkes::fit(quakes, options);
    EXPECT(fitted.parameters().kernel.first[0] == 2 && is_close(fitted.marks().numbers("slope")[0], 1, 0.1));
    ForecastOptions forecast_options;
    forecast_options.at_least = 1, forecast_options.mark_above = 6;
    const auto forecast = fitted.forecast(quakes, 20, forecast_options);
    EXPECT(forecast.numbers("chance_at_least")[0] > 0.99 && is_close(forecast.numbers("chance_mark_above")[0], 0.02, 0.015));
}

// Training takes many minutes under valgrind, so that run loads the model that the native run saved.
static void test_forecasts(bool under_valgrind) {
    auto data = Dataset::simulate(30, 1000, 1);
    data.add_covariate("topic", data.ids(), Strings(30, "news"));
    if (!under_valgrind) Model::train(data, 0, 86400).save("live.bin");
    const auto model = Model::load("live.bin");
    EXPECT(model.describe().window == 3600 && model.covariates() == Strings{"topic"});

    const std::vector<Event> events{{"c", "a", "", 1.8e9}, {"c", "b", "a", 1.8e9 + 600}};
    auto live = Dataset::from_events(events);
    EXPECT(throws<Error>([&] { model.forecast(live); }));
    live.add_covariate("topic", events, {"news", ""});
    GrowthOptions options;
    options.horizons = {86400, 172800};
    options.reach = {1};
    const auto actual = model.forecast(live, options);
    EXPECT(actual.texts("id") == Strings{"c", "c"} && actual.numbers("age")[0] == 600);
    EXPECT(actual.numbers("reach_1")[0] == 1 && std::isnan(actual.numbers("increment")[1]));
    EXPECT(actual.numbers("increment")[0] == model.predict(live)[0].increment);

    const auto scores = model.backtest(data);
    EXPECT(scores.scores.numbers("msle")[0] == model.evaluate(data).msle);
    EXPECT(scores.calibration.rows() == 9 && scores.outcomes.texts("id") == data.ids());
}

static void test_comparisons() {
    const auto all = Dataset::simulate(55, 500, 1);
    const auto select_range = [&](std::size_t first, std::size_t count) {
        std::vector<std::size_t> indices(count);
        std::iota(indices.begin(), indices.end(), first);
        return all.select(indices);
    };
    const auto training_set = select_range(0, 30), validation = select_range(30, 12), test = select_range(42, 13);
    CompareOptions options;
    options.models = {"size", "lis", "deepcas", "cascn"};
    options.training.epochs = 1;
    const auto actual = compare_models(training_set, validation, test, 60, 86400, options);
    EXPECT(actual.scores.texts("model") == options.models && actual.scores.texts("failure") == Strings(4));
    EXPECT(actual.counts.numbers("cascades")[0] == 13 && actual.sizes.rows() == 55);

    options.training.model = "cascn";
    const auto model = Model::train(training_set, 60, 86400, options.training, {}, &validation);
    EXPECT(actual.scores.numbers("msle")[3] == model.evaluate(test).msle);
    EXPECT(throws<Error>([&] { compare_models(training_set, validation, training_set, 60, 86400, options); }));
}

static void test_interactions() {
    const std::vector<Strings> records{{"a", "yes"}, {"b", "no"}};
    const auto block = BlockModel::fit({{"item", 2, 1}}, records);
    EXPECT(block.evaluate(records).accuracy == 1 && block.predict({"b"}).numbers("probability")[1] > 0.9 && block.memberships(0).rows() == 4);

    InterRate::Exposures exposures;
    for (std::uint64_t feed = 0; feed < 60; feed += 2) {
        exposures.insert(exposures.end(), {{feed, "y", 10, 0}, {feed, "x", 11, 1}, {feed + 1, "y", 10, 0}, {feed + 1, "x", 12, 0}});
    }
    const auto rates = InterRate::fit(exposures);
    EXPECT(rates.probability("x", "y", 1) > rates.probability("x", "y", 2) && rates.profiles().rows() == 19);
    EXPECT(rates.evaluate(exposures).rss < rates.evaluate(exposures).baseline_rss);

    std::vector<double> times;
    std::vector<std::uint64_t> topics;
    for (int index = 0; index < 200; ++index) {
        const double time = index * index * 7919 % 100003;
        times.insert(times.end(), {time, time + 1 + index % 9, double(index * index * 6007 % 99991)});
        topics.insert(topics.end(), {0, 1, 2});
    }
    LinkOptions link_options;
    link_options.false_discovery_rate = 0.001;
    const Table links = find_links(times, topics, link_options);
    EXPECT(links.rows() == 1 && links.numbers("target")[0] == 1 && links.numbers("lag")[0] < 10);

    const Matrix<double> points(6, 1, {0, 0.1, 0.2, 9, 9.1, 9.2});
    const auto labels = Mixture::fit(points).first.predict(points);
    EXPECT(labels[0] == labels[2] && labels[0] != labels[5]);

    Houston houston;
    // bo posts right after ann, and never in the cascades that cy starts.
    for (int cascade = 0; cascade < 60; ++cascade) {
        houston.push(1000 * cascade, "storm", cascade % 3 ? "cy" : "ann", std::to_string(cascade));
        houston.push(1000 * cascade + 1, "storm", cascade % 3 ? std::to_string(cascade) : "bo", std::to_string(cascade));
    }
    EXPECT(houston.edges().texts("source") == Strings{"ann"} && houston.topics().texts("words")[0] == "storm");
    EXPECT(houston.assignments().rows() == 120);
}

template <class Call> Error capture_error(Call call) {
    try {
        call();
    } catch (const Error &error) {
        return error;
    }
    return Error(CASCADENCE_OK, "the call did not throw");
}

static void test_error_fields() {
    const Error non_finite = capture_error([] { log_error({1, 2, 3}, {1, 2, NAN}); });
    EXPECT(non_finite.status == CASCADENCE_INVALID && non_finite.value == "NaN" && non_finite.index == 2u);
    EXPECT(!non_finite.file && !non_finite.line && !non_finite.field && !non_finite.row && !non_finite.column);

    const Error in_matrix = capture_error([] { pinv(Matrix<double>(2, 3, {1, 1, 1, 1, 1, NAN})); });
    EXPECT(in_matrix.parameter == "a" && in_matrix.row == 1u && in_matrix.column == 2u && !in_matrix.index);

    const Error too_short = capture_error([] { log_error({1, 2, 3}, {1, 2}); });
    EXPECT(too_short.parameter == "actual" && too_short.value == "2" && !too_short.index);

    std::ofstream("first.csv") << "cascade,time\na,0\n";
    std::ofstream("second.csv") << "time,cascade\n5,a\n";
    std::ofstream("both.csv") << "cascade,time\na,0\na,5\n";
    EXPECT(Dataset::read_files({"first.csv", "second.csv"}).to_bytes() == Dataset::read("both.csv").to_bytes());

    std::ofstream("malformed.csv") << "cascade,time\na,0\na,noon\n";
    const Error malformed = capture_error([] { Dataset::read("malformed.csv"); });
    EXPECT(malformed.status == CASCADENCE_PARSE && malformed.file == "malformed.csv" && malformed.line == 3u);
    EXPECT(malformed.field == "time");

    // A user id that resembles a position is quoted unchanged.
    std::vector<Event> events(40, {"c", "bo", "at index 7", 1});
    events[0] = {"c", "ann", "", 0};
    const Error unmatched = capture_error([&] { Dataset::from_events(events); });
    EXPECT(std::string(unmatched.what()).find("at index 7") != std::string::npos && !unmatched.index);
}

int main(int argument_count, char **) {
    test_routines();
    test_layers();
    test_pipelines();
    test_hawkes_fits();
    test_forecasts(argument_count > 1);
    test_comparisons();
    test_interactions();
    test_error_fields();
    std::printf("%d passed, 0 failed\n", check_count);
}
