//! Converts a stream state to and from its saved schema.

mod feed;
pub(super) mod language;
mod load;
mod properties;
mod save;
mod text;
mod upgrade;
mod v1;
pub(super) mod v4;
mod v5;

use super::Format;
use super::envelope::Envelope;
use super::properties::Properties;
use crate::Result;
use crate::stream::Clusterer;

impl Format for Clusterer {
    type Schema = v5::Stream;

    fn to_schema(&self) -> v5::Stream {
        v5::Stream {
            state: save::save_stream(self),
            properties: Properties::encode(&properties::save_properties(self)),
        }
    }

    fn from_schema(saved: v5::Stream) -> Result<Clusterer> {
        let mut stream = load::load_stream(saved.state)?;
        properties::load_properties(saved.properties.decode()?, &mut stream)?;
        Ok(stream)
    }

    fn decode(file: &Envelope) -> Result<v5::Stream> {
        match file.version {
            1 => upgrade::upgrade_stream(file.decode()?).map(v5::Stream::from),
            4 => file.decode::<v4::Stream>().map(v5::Stream::from),
            _ => file.decode(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hawkes::Kernel;
    use crate::io::saved::hawkes::save_kernel;
    use crate::stream::StreamOptions;

    #[test]
    fn loaded_state_uses_saved_constants() {
        let unmodified = Clusterer::new(StreamOptions::default()).unwrap();
        let mut saved = unmodified.to_schema();
        let birth_rate = saved
            .state
            .prior
            .adaptive
            .as_mut()
            .unwrap()
            .tuning
            .iter_mut()
            .find(|constant| constant.name == "birth_rate");
        birth_rate.unwrap().value = 1e50;
        let last_cluster = |mut stream: Clusterer| {
            let assignments =
                (0..20).map(|time| stream.push(f64::from(time), &["a", "b"]).unwrap());
            assignments.last().unwrap().cluster
        };
        assert!(last_cluster(unmodified) < 3);
        assert_eq!(last_cluster(Clusterer::from_schema(saved).unwrap()), 19);
    }

    #[test]
    fn upgraded_state_of_chinese_characters_matches_chinese_text() {
        let options = StreamOptions {
            theta0: Some(0.01),
            ..Default::default()
        };
        let mut original = Clusterer::new(options).unwrap();
        original.push(0.0, &["北", "京", "地", "震"]).unwrap();
        original.push(1.0, &["足", "球", "比", "赛"]).unwrap();
        let mut saved = original.to_schema();
        saved.state.text = upgrade::infer_text(&saved.state.filter);
        let mut stream = Clusterer::from_schema(saved).unwrap();
        assert_eq!(stream.push_text(2.0, "北京地震").unwrap().cluster, 0);
    }

    #[test]
    fn inconsistent_regimes_are_rejected() {
        let find_rejected_parameter = |corrupt: fn(&mut v4::Stream)| {
            let mut saved = Clusterer::new(StreamOptions::default())
                .unwrap()
                .to_schema();
            corrupt(&mut saved.state);
            let error = Clusterer::from_schema(saved).unwrap_err();
            error.parameter().unwrap().to_string()
        };
        assert_eq!(
            find_rejected_parameter(|saved| saved.text.language = None),
            "terms"
        );
        assert_eq!(
            find_rejected_parameter(|saved| saved.text.terms = v4::Terms::Words),
            "terms"
        );
        assert_eq!(
            find_rejected_parameter(|saved| saved.options.theta0 = Some(0.1)),
            "theta0"
        );
        let add_kernel = |saved: &mut v4::Stream| {
            saved.options.kernel = Some(save_kernel(&Kernel::Exponential { decays: vec![1.0] }));
        };
        assert_eq!(find_rejected_parameter(add_kernel), "kernel");
    }

    #[test]
    fn missing_constant_is_rejected() {
        let mut saved = Clusterer::new(StreamOptions::default())
            .unwrap()
            .to_schema();
        saved
            .state
            .filter
            .text
            .tuning
            .retain(|constant| constant.name != "headroom");
        let message = Clusterer::from_schema(saved).unwrap_err().to_string();
        assert!(message.contains("`headroom` is missing"), "{message}");
    }
}
