//! What a launch tells the planner.

use std::collections::BTreeSet;

use vkwarm_recipe::Hash;
use vkwarm_store::history::{History, PastLaunch};

/// What one launch has reported of the program. The planner prefers a running launch to all earlier
/// ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Focus {
    /// The profiles of the program's devices.
    pub profiles: BTreeSet<Hash>,
    /// The generations under which the launch records.
    pub generations: BTreeSet<Hash>,
    /// Whether the launch has ended.
    pub is_over: bool,
    /// The pipelines that the program is waiting for. Unless this is empty, the plan has no others.
    pub only: BTreeSet<Hash>,
}

impl Focus {
    /// What each launch in `history` said of the program, the latest first.
    pub fn of_each_launch(history: &History) -> Vec<Self> {
        let focus = |past: &PastLaunch| Self {
            profiles: past.profiles.clone(),
            generations: past.generations.clone(),
            is_over: true,
            only: BTreeSet::new(),
        };
        history.launches.iter().map(focus).collect()
    }
}
