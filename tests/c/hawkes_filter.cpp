// The model selection and the live filter of Hawkes processes, through the C++ wrapper.
#include <cascadence.hpp>

#include <cassert>
#include <cmath>

using namespace cascadence;

int main() {
    const Hawkes process = Hawkes::make({0.5}, {0.6}, Kernel::exponential({2.0}));
    Events events = process.simulate(1000, 1);
    events.gaps = {events.times[10], events.times[11]};
    const Hawkes::Fit fit = Hawkes::estimate(events);
    assert(fit.candidates.texts("kernel")[0] == "exponential");
    assert(fit.process.gaps().numbers("start")[0] == events.times[10]);
    assert(std::isnan(fit.process.baseline().numbers("latent_deviation")[0]));

    HawkesFilter filter = HawkesFilter::make(process);
    assert(filter.push(1.0).background == 1);
    assert(std::abs(filter.push(1.5).intensity - (0.5 + 1.2 * std::exp(-1.0))) < 1e-12);
    filter.advance_to(2.0);
    const double median = filter.predict_next().numbers("wait_median")[0];
    assert(std::abs(filter.event_probability(median) - 0.5) < 1e-3);
    HawkesFilter resumed = HawkesFilter::from_bytes(filter.to_bytes());
    assert(resumed.push(3.0).intensity == filter.push(3.0).intensity);
}
