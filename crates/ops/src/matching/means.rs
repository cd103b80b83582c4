//! The mean of each channel in each match's box, and limits on it.

use std::str::FromStr;

use matchlight_core::matches::MatchSet;
use matchlight_core::{Error, Match, Result};
use matchlight_gpu::{GpuImage, Job};
use serde::{Deserialize, Serialize};

use super::Span;
use crate::stats::{self, Sampling};

/// As text it is `CHANNEL=FROM:TO`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeanLimit {
    /// From 0.
    pub channel: u32,
    pub from: f64,
    pub to: f64,
}

impl FromStr for MeanLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once('=').and_then(|(channel, span)| Some((channel.trim().parse().ok()?, span.parse().ok()?)));
        match parts {
            Some((channel, Span { from, to })) if from <= to => Ok(Self { channel, from, to }),
            _ => Err(Error::input(format!(
                "`{text}` is not a limit. Write a channel and its lower and upper end, as in 0=80:255."
            ))),
        }
    }
}

/// What the user has added or confirmed stays, whatever its means.
pub async fn measure_means(
    job: &mut Job,
    set: &MatchSet,
    picture: &GpuImage,
    limits: &[MeanLimit],
) -> Result<MatchSet> {
    let channels = picture.layout().channels;
    if let Some(MeanLimit { channel, .. }) = limits.iter().find(|limit| limit.channel >= channels) {
        let message = format!(
            "there is a limit on channel {channel}, but the picture's last is {}. Change or remove it.",
            channels - 1
        );
        return Err(Error::input(message).of_key("limits"));
    }
    let mut set = set.clone();
    let windows: Vec<_> = set.matches.iter().chain(&set.near_misses).chain(&set.rejected).copied().collect();
    let moments = stats::moments(job, picture, &windows, Sampling::Every).await?;
    for (found, moments) in set.matches.iter_mut().chain(&mut set.near_misses).chain(&mut set.rejected).zip(moments) {
        found.means = moments.map(|own| own.mean().map(|mean| mean as f32));
    }
    let is_kept = |found: &Match| {
        let holds = |limit: &MeanLimit| {
            found.mean(limit.channel).is_some_and(|mean| (limit.from..=limit.to).contains(&mean.into()))
        };
        found.origin != matchlight_core::matches::Origin::Found || limits.iter().all(holds)
    };
    set.filtered = set.matches.extract_if(.., |found| !is_kept(found)).count();
    set.near_misses.retain(is_kept);
    Ok(set)
}
