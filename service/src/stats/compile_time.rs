//! Where the compile time goes: by pipeline, and by shader.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use serde::Serialize;
use vkwarm_cache_format::Snapshot;
use vkwarm_coordinator::{plan::references, totals::Descriptions};
use vkwarm_recipe::{Hash, Kind, readable::Stage};

use crate::error::Result;

#[derive(Default, Serialize)]
pub struct CompileTime {
    /// The time of all pipelines, over all threads.
    pub micros: u64,
    /// The slowest pipelines, the slowest first.
    pub pipelines: Vec<PipelineTime>,
    /// The shaders with the most time, the slowest first.
    pub shaders: Vec<ShaderTime>,
}

#[derive(Serialize)]
pub struct PipelineTime {
    pub identity: Hash,
    pub kind: Kind,
    pub name: Option<String>,
    pub micros: u64,
}

#[derive(Serialize)]
pub struct ShaderTime {
    pub shader: Hash,
    pub stage: String,
    /// How many pipelines have it, themselves or in a library.
    pub pipelines: u64,
    /// Its share of those pipelines' times.
    pub micros: u64,
    /// The pipeline in which it took the longest.
    pub slowest_pipeline: Hash,
    #[serde(skip)]
    slowest_micros: u64,
}

impl CompileTime {
    /// Adds the times up, and keeps the `top` slowest of each sort.
    pub fn of(descriptions: &Descriptions, snapshot: &Snapshot, top: usize) -> Result<Self> {
        let (mut time, mut shaders) = (Self::default(), BTreeMap::<Hash, ShaderTime>::new());
        for (identity, description) in descriptions.iter() {
            let Some(usage) = snapshot.usage(identity)? else { continue };
            let micros = description.wall_nanos / 1000;
            time.micros = time.micros.saturating_add(micros);
            time.pipelines.push(PipelineTime {
                identity,
                kind: usage.kind,
                name: usage.name,
                micros,
            });
            let stages = references::all_stages(snapshot, identity)?;
            let reported = Vec::from_iter(description.stage_nanos.iter().map(|it| it.1));
            let shares = shares(micros, stages.len(), &reported);
            let mut counted = HashSet::new();
            for (Stage { stage, shader, .. }, share) in stages.into_iter().zip(shares) {
                let new = || ShaderTime {
                    shader,
                    stage,
                    pipelines: 0,
                    micros: 0,
                    slowest_pipeline: identity,
                    slowest_micros: 0,
                };
                let sum = shaders.entry(shader).or_insert_with(new);
                sum.pipelines += u64::from(counted.insert(shader));
                sum.micros = sum.micros.saturating_add(share);
                (sum.slowest_micros, sum.slowest_pipeline) =
                    (sum.slowest_micros, sum.slowest_pipeline).max((share, identity));
            }
        }
        time.shaders.extend(shaders.into_values());
        time.pipelines.sort_by_key(|it| Reverse(it.micros));
        time.shaders.sort_by_key(|it| Reverse(it.micros));
        time.pipelines.truncate(top);
        time.shaders.truncate(top);
        Ok(time)
    }
}

/// Divides `micros` among so many `stages`: by the driver's `reported` times if it has one for each
/// stage, and else evenly.
fn shares(micros: u64, stages: usize, reported: &[u64]) -> Vec<u64> {
    let sum: u128 = reported.iter().copied().map(u128::from).sum();
    match reported.len() == stages && sum > 0 {
        true => {
            reported.iter().map(|&it| (u128::from(micros) * u128::from(it) / sum) as u64).collect()
        }
        false => vec![micros / stages.max(1) as u64; stages],
    }
}

#[cfg(test)]
mod tests {
    use super::shares;

    #[test]
    fn time_is_divided_by_the_drivers_stage_times_or_else_evenly() {
        assert_eq!(shares(100, 2, &[1, 3]), [25, 75]);
        assert_eq!(shares(100, 2, &[0, 0]), [50, 50]);
        assert_eq!(shares(100, 2, &[]), [50, 50]);
        assert_eq!(shares(100, 0, &[]), [0; 0]);
    }
}
