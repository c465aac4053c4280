//! Which profiles a pipeline is compiled for.
//!
//! Profiles with the same application name, engine name and pointer width are a *family*: one
//! program, at different versions or settings. Once the program has been launched here, its
//! family's pipelines are compiled for the profiles of its latest launch, whichever of the family
//! first brought them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use vkwarm_cache_format::KnownProfile;
use vkwarm_recipe::{Hash, Origin, Profile};

/// For each profile's id, the ids of the profiles for which its pipelines are compiled.
///
/// `launches` has the profiles of each launch, the latest first.
pub fn replacements(
    known: &BTreeMap<Hash, KnownProfile>,
    launches: &[BTreeSet<Hash>],
) -> HashMap<Hash, Vec<Hash>> {
    let known: Vec<_> = known.iter().map(|(&id, known)| (id, known)).collect();
    let choose = |id: Hash, profile: &Profile| {
        let family = known.iter().filter(|(_, other)| can_replace(&other.profile, profile));
        let launched = launches.iter().map(|launch| {
            let ids = family.clone().map(|&(id, _)| id).filter(|id| launch.contains(id));
            ids.collect::<Vec<_>>()
        });
        match launched.into_iter().find(|ids| !ids.is_empty()) {
            Some(ids) if ids.contains(&id) => vec![id],
            Some(ids) => ids,
            None if profile.origin == Origin::Learned => vec![id],
            None => {
                let latest = family.max_by_key(|&&(id, other)| (other.last_use, id));
                vec![latest.map_or(id, |&(id, _)| id)]
            }
        }
    };
    known.iter().map(|&(id, known)| (id, choose(id, &known.profile))).collect()
}

/// Whether `learned` was learned from the same program as `other`, and so can replace it.
fn can_replace(learned: &Profile, other: &Profile) -> bool {
    let (ours, theirs) = (&learned.application, &other.application);
    let is_nameless = other.origin == Origin::Inferred && *theirs == Default::default();
    learned.origin == Origin::Learned
        && [0, learned.pointer_width].contains(&other.pointer_width)
        && (is_nameless || (&ours.name, &ours.engine) == (&theirs.name, &theirs.engine))
}

#[cfg(test)]
mod tests {
    use vkwarm_recipe::Application;

    use super::*;

    fn known(origin: Origin, name: &str, version: u32) -> KnownProfile {
        let application = Application { name: Some(name.into()), version, ..Default::default() };
        let pointer_width = if origin == Origin::Learned { 64 } else { 0 };
        let profile = Profile { origin, application, pointer_width, ..Default::default() };
        KnownProfile { profile, last_use: version.into() }
    }

    /// For each profile, the indices of the profiles that replace it.
    fn chosen(known: &[KnownProfile], launches: &[&[usize]]) -> Vec<Vec<usize>> {
        let ids: Vec<_> = known.iter().map(|known| known.profile.id()).collect();
        let launches = launches.iter().map(|launch| launch.iter().map(|&i| ids[i]).collect());
        let map = replacements(
            &ids.iter().copied().zip(known.to_vec()).collect(),
            &launches.collect::<Vec<_>>(),
        );
        let index = |id| ids.iter().position(|other| other == id).unwrap();
        ids.iter()
            .map(|id| Vec::from_iter(BTreeSet::from_iter(map[id].iter().map(index))))
            .collect()
    }

    #[test]
    fn a_learned_profile_replaces_an_inferred_one_of_the_same_program_only() {
        let all = [
            known(Origin::Inferred, "game", 1),
            known(Origin::Inferred, "other", 1),
            known(Origin::Learned, "game", 2),
        ];
        assert_eq!(chosen(&all, &[]), [[2], [1], [2]]);
    }

    #[test]
    fn the_latest_launch_decides_among_learned_profiles() {
        let all = [1, 2, 3].map(|version| known(Origin::Learned, "game", version));
        assert_eq!(chosen(&all, &[]), [[0], [1], [2]]);
        assert_eq!(chosen(&all, &[&[0], &[2]]), [[0], [0], [0]]);
        assert_eq!(chosen(&all, &[&[], &[1, 2]]), [vec![1, 2], vec![1], vec![2]]);
    }
}
