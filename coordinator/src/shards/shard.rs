//! Which shard a machine is, by a flag or by the variables of its job scheduler.

use std::fmt;

use serde::Serialize;
use vkwarm_recipe::Hash;

/// The most shards that one piece of work is split into.
pub(super) const MAX_SHARDS: u32 = 10_000;

/// One of `count` parts of the work, numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shard {
    /// Which part it is.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Looks up an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Shard {
    /// Whether this shard reports a pipeline that is in no plan. Exactly one shard does, so that
    /// the shards' reports add up.
    pub fn is_responsible_for(self, identity: Hash) -> bool {
        u128::from_be_bytes(identity.0) % u128::from(self.count) == u128::from(self.index)
    }

    /// Reads the value of `--shard`.
    pub fn parse(text: &str, variables: Variables) -> Result<Self, String> {
        const EXPECTED: &str = "expected I/N, such as 0/4, or auto, or auto/N";
        let number = |text: &str| text.parse::<u32>().map_err(|_| EXPECTED);
        let (index, count) = match text.split_once('/') {
            Some(("auto", count)) => from_job_scheduler(variables, Some(number(count)?))?,
            Some((index, count)) => (number(index)?, number(count)?),
            None if text == "auto" => from_job_scheduler(variables, None)?,
            None => return Err(EXPECTED.into()),
        };
        match count {
            1..=MAX_SHARDS if index < count => Ok(Self { index, count }),
            1..=MAX_SHARDS => Err(format!("{count} shards are 0 to {}, not {index}", count - 1)),
            _ => Err(format!("there can be 1 to {MAX_SHARDS} shards")),
        }
    }
}

/// The shard index and count that a job scheduler's variables give this process. A CI job can
/// submit to a cluster, which inherits its variables, so Slurm's and Kubernetes' variables are read
/// first.
fn from_job_scheduler(variables: Variables, count: Option<u32>) -> Result<(u32, u32), String> {
    let optional = |name: &str| {
        let parse = |text: String| text.parse().map_err(|_| format!("{name} is {text:?}"));
        variables(name).map(parse).transpose()
    };
    let required = |name: &str| optional(name)?.ok_or(format!("{name} is not set"));
    if let Some(id) = optional("SLURM_ARRAY_TASK_ID")? {
        return count.map_or_else(|| index_in_array(id, &required), |count| Ok((id, count)));
    }
    if let Some(index) = optional("JOB_COMPLETION_INDEX")? {
        let advice = "Kubernetes does not say how many pods a Job has; give its `completions` as \
            --shard auto/N";
        return Ok((index, count.ok_or(advice)?));
    }
    // A job that is not parallel has a total of 1, and no index.
    let index = match (optional("CI_NODE_INDEX")?, optional("CI_NODE_TOTAL")?) {
        (Some(number), _) => u32::checked_sub(number, 1).ok_or("CI_NODE_INDEX counts from 1")?,
        (None, Some(1)) => 0,
        (None, _) => {
            return Err("none of SLURM_ARRAY_TASK_ID, JOB_COMPLETION_INDEX and CI_NODE_INDEX is \
                set; give the shard as I/N"
                .into());
        }
    };
    match (required("CI_NODE_TOTAL")?, count) {
        (total, Some(count)) if total != count => {
            Err(format!("CI_NODE_TOTAL is {total}, not {count}"))
        }
        (total, _) => Ok((index, total)),
    }
}

/// The index of task `id` in a Slurm array, and the array's size.
fn index_in_array(
    id: u32,
    variable: &dyn Fn(&str) -> Result<u32, String>,
) -> Result<(u32, u32), String> {
    let count = variable("SLURM_ARRAY_TASK_COUNT")?;
    let first = variable("SLURM_ARRAY_TASK_MIN").unwrap_or(0);
    let step = variable("SLURM_ARRAY_TASK_STEP").unwrap_or(1).max(1);
    let index = |id: u32| id.checked_sub(first).filter(|it| it % step == 0).map(|it| it / step);
    let is_a_range =
        variable("SLURM_ARRAY_TASK_MAX").ok().is_none_or(|it| index(it) == count.checked_sub(1));
    let advice = "the Slurm array has gaps; with --shard auto/N, a task's number is its shard";
    Ok((index(id).filter(|_| is_a_range).ok_or(advice)?, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, variables: &str) -> String {
        let variables = variables.replace('@', "SLURM_ARRAY_TASK_");
        let lookup = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.into())
        };
        Shard::parse(text, &lookup).map_or_else(|error| error, |shard| shard.to_string())
    }

    #[test]
    fn each_scheduler_gives_a_shard_from_0() {
        for (text, variables, shard) in [
            ("3/4", "CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "3/4"),
            ("auto", "@ID=2 @COUNT=4", "2/4"),
            ("auto", "@ID=1 @MIN=1 @MAX=4 @STEP=1 @COUNT=4", "0/4"),
            ("auto", "@ID=16 @MIN=10 @MAX=19 @STEP=3 @COUNT=4 CI_NODE_TOTAL=1", "2/4"),
            ("auto/8", "@ID=5 @MIN=2 @MAX=5 @STEP=1 @COUNT=2", "5/8"),
            ("auto/8", "JOB_COMPLETION_INDEX=7", "7/8"),
            ("auto", "CI_NODE_INDEX=3 CI_NODE_TOTAL=3", "2/3"),
            ("auto", "CI_NODE_TOTAL=1", "0/1"),
        ] {
            assert_eq!(parse(text, variables), shard, "{variables}");
        }
    }

    #[test]
    fn a_shard_is_never_guessed() {
        for (text, variables, word) in [
            ("4/4", "", "0 to 3"),
            ("0/0", "", "1 to"),
            ("0/10001", "", "1 to"),
            ("2", "", "I/N"),
            ("-1/4", "", "I/N"),
            ("auto", "", "none of"),
            ("auto", "@ID=1", "COUNT"),
            ("auto", "@ID=2 @MIN=1 @MAX=7 @STEP=1 @COUNT=3", "gaps"),
            ("auto", "JOB_COMPLETION_INDEX=0", "auto/N"),
            ("auto/2", "JOB_COMPLETION_INDEX=x", "\"x\""),
            ("auto", "CI_NODE_INDEX=0 CI_NODE_TOTAL=2", "from 1"),
            ("auto/3", "CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "is 2, not 3"),
        ] {
            let message = parse(text, variables);
            assert!(message.contains(word), "{text} with {variables}: {message}");
        }
    }
}
