//! What a launch tells the planner.

use std::collections::BTreeSet;

use vkwarm_recipe::Hash;
use vkwarm_store::history::{History, Past};

/// What one launch has said of the program. One that is under way outranks all before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Focus {
    /// The profiles of its devices.
    pub profiles: BTreeSet<Hash>,
    /// The generations that it records under.
    pub generations: BTreeSet<Hash>,
    /// Whether it has ended.
    pub is_over: bool,
    /// If there are any, the program waits for these pipelines, and the plan has no others.
    pub only: BTreeSet<Hash>,
}

impl Focus {
    /// What each launch in `history` said of the program, the latest first.
    pub fn of_each_launch(history: &History) -> Vec<Self> {
        let focus = |past: &Past| Self {
            profiles: past.profiles.clone(),
            generations: past.generations.clone(),
            is_over: true,
            only: BTreeSet::new(),
        };
        history.launches.iter().map(focus).collect()
    }
}
