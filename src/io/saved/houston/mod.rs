//! Converts a Houston state to and from its saved schema.

mod upgrade;
mod v1;
mod v4;
mod v5;

use super::Format;
use super::envelope::Envelope;
use super::filter::v4::ByParticle;
use super::filter::{self, ClusterIndices, load_table, load_tuning, save_tuning};
use super::properties::Properties;
use super::stream::language;
use crate::Result;
use crate::interaction::houston::prior::{
    DelayStatistics, LinkSums, NetworkPrior, ObservedPost, PostHistory, TopicNetwork, UserPair,
};
use crate::interaction::houston::tuning::TopicAffinity;
use crate::interaction::{Houston, HoustonOptions, names};
use crate::stream::filter::Particles;
use crate::stream::text::SymmetricPrior;
use crate::stream::validation::validate_range;

impl Format for Houston {
    type Schema = v5::Houston;

    fn to_schema(&self) -> v5::Houston {
        let options = &self.filter.prior.options;
        v5::Houston {
            model: save_model(self),
            properties: Properties::encode(&v5::HoustonProperties {
                false_discovery_rate: (!options.all_edges).then_some(options.false_discovery_rate),
                merges_topics: self.merges_topics,
                size_exponents: self.filter.prior.affinity.size_exponents,
                cascade_weight: self.filter.prior.affinity.cascade_weight,
            }),
        }
    }

    fn from_schema(saved: v5::Houston) -> Result<Houston> {
        let properties = saved.properties.decode()?;
        let v4::Houston { state, text } = saved.model;
        let Some(saved_text) = text else {
            return load_state(state, &properties, &[]);
        };
        let mut model = load_state(state, &properties, &saved_text.free_ids)?;
        let text = &mut model.filter.text;
        language::load_spellings(saved_text.spellings, text)?;
        (model.extractor.normalization, model.duplicates) =
            language::load_language(saved_text.language, text)?;
        Ok(model)
    }

    fn decode(file: &Envelope) -> Result<v5::Houston> {
        match file.version {
            1 => Ok(upgrade::upgrade_houston(file.decode()?)?.into()),
            4 => Ok(file.decode::<v4::Houston>()?.into()),
            _ => file.decode(),
        }
    }
}

fn save_model(model: &Houston) -> v4::Houston {
    let text = &model.filter.text;
    let particles = &model.filter.particles;
    let language = language::save_language(text, particles, &model.extractor, &model.duplicates);
    v4::Houston {
        state: save_state(model),
        text: language.map(|language| v4::Text {
            free_ids: language::list_free_ids(text),
            spellings: language::save_spellings(text, particles),
            language,
        }),
    }
}

fn save_state(model: &Houston) -> v4::State {
    let particles = &model.filter.particles;
    let prior = &model.filter.prior;
    let history = &prior.history;
    v4::State {
        options: save_options(&prior.options),
        filter: filter::save_filter(&model.filter),
        tuning: save_tuning(prior.tuning),
        users: names::to_list(&model.users),
        cascades: names::to_list(&model.cascades),
        posts: save_posts(history, particles),
        networks: particles
            .live_slots()
            .iter()
            .map(|&slot| save_network(&history.networks[slot]))
            .collect(),
        delays: v4::DelayStatistics {
            log_sum: history.delays.log_sum,
            count: history.delays.count,
        },
    }
}

fn load_state(
    saved: v4::State,
    properties: &v5::HoustonProperties,
    free_ids: &[u32],
) -> Result<Houston> {
    let options = load_options(saved.options, properties);
    let symmetric = SymmetricPrior::from_options(options.theta0, 0);
    let filter = filter::load_filter(
        saved.filter,
        options.particles,
        symmetric,
        free_ids,
        |particles| {
            let indices = saved.posts.iter().map(|assigned| &assigned.cluster);
            let history = PostHistory {
                posts: saved
                    .posts
                    .iter()
                    .map(|assigned| load_post(&assigned.post))
                    .collect(),
                slots: load_table(indices, particles.count(), |cluster_index| cluster_index)?,
                networks: saved.networks.iter().map(load_network).collect(),
                delays: DelayStatistics {
                    log_sum: saved.delays.log_sum,
                    count: saved.delays.count,
                },
            };
            let mut prior =
                NetworkPrior::new(options, load_tuning(&saved.tuning)?, history, particles)?;
            prior.affinity = load_affinity(properties)?;
            Ok(prior)
        },
    )?;
    let model = Houston::restore(
        filter,
        names::from_list(saved.users)?,
        names::from_list(saved.cascades)?,
    )?;
    Ok(Houston {
        merges_topics: properties.merges_topics,
        ..model
    })
}

fn load_affinity(properties: &v5::HoustonProperties) -> Result<TopicAffinity> {
    for exponent in properties.size_exponents {
        validate_range("size_exponents", exponent, 0.0..=1.0)?;
    }
    validate_range("cascade_weight", properties.cascade_weight, 0.0..=1e6)?;
    Ok(TopicAffinity {
        size_exponents: properties.size_exponents,
        cascade_weight: properties.cascade_weight,
    })
}

fn save_options(options: &HoustonOptions) -> v4::Options {
    v4::Options {
        r: options.r,
        lambda0: options.lambda0,
        theta0: options.theta0,
        window: options.window,
        particles: options.particles,
        seed: options.seed,
    }
}

fn load_options(saved: v4::Options, properties: &v5::HoustonProperties) -> HoustonOptions {
    HoustonOptions {
        r: saved.r,
        lambda0: saved.lambda0,
        theta0: saved.theta0,
        window: saved.window,
        particles: saved.particles,
        seed: saved.seed,
        false_discovery_rate: properties
            .false_discovery_rate
            .unwrap_or(HoustonOptions::default().false_discovery_rate),
        all_edges: properties.false_discovery_rate.is_none(),
    }
}

fn save_posts(history: &PostHistory, particles: &Particles) -> Vec<v4::AssignedPost> {
    let indices = ClusterIndices::new(particles);
    let assigned = |(index, post): (usize, &ObservedPost)| {
        let slots = history.slots.row(index).take(particles.count());
        v4::AssignedPost {
            post: v4::Post {
                time: post.time,
                user: post.user,
                cascade: post.cascade,
                topic: post.topic,
            },
            cluster: ByParticle::new(slots.map(|slot| indices.index_of(slot as usize))),
        }
    };
    history.posts.iter().enumerate().map(assigned).collect()
}

fn load_post(saved: &v4::Post) -> ObservedPost {
    ObservedPost {
        time: saved.time,
        user: saved.user,
        cascade: saved.cascade,
        topic: saved.topic,
    }
}

fn save_network(network: &TopicNetwork) -> v4::TopicNetwork {
    let mut saved = v4::TopicNetwork::default();
    for (pair, sums) in &network.links {
        saved.links.push(v4::Link {
            target: pair.target,
            source: pair.source,
            responsibility: sums.responsibility,
            response_count: sums.response_count,
            delay: sums.delay,
        });
    }
    for (&user, &posts) in &network.posts_by_user {
        saved.posters.push(v4::Poster { user, posts });
    }
    saved
        .links
        .sort_unstable_by_key(|link| (link.target, link.source));
    saved.posters.sort_unstable_by_key(|poster| poster.user);
    saved
}

fn load_network(saved: &v4::TopicNetwork) -> TopicNetwork {
    let mut network = TopicNetwork::default();
    for link in &saved.links {
        let pair = UserPair {
            target: link.target,
            source: link.source,
        };
        let sums = LinkSums {
            responsibility: link.responsibility,
            response_count: link.response_count,
            delay: link.delay,
        };
        network.links.insert(pair, sums);
    }
    for poster in &saved.posters {
        network.posts_by_user.insert(poster.user, poster.posts);
    }
    network
}
