//! Derives from generated archives, in which families of pipelines share their shaders.

use std::{
    collections::{BTreeMap, HashSet},
    convert::Infallible,
};

use vkwarm_predict::derive::{Derived, Knowledge, Options, Recorded, Rule, derive, self_check};
use vkwarm_recipe::{
    Hash, Kind, Object,
    foz::{self, Imported, Inputs},
    tree::{Canonicaliser, Node},
};

#[derive(Default)]
struct Game {
    recorded: Vec<Recorded>,
    objects: BTreeMap<Hash, Object>,
}

impl Game {
    fn new(pipelines: u64, compute_percent: u8, family_size: u32) -> Self {
        let options = vkwarm_bench::Options {
            compute_percent,
            family_size,
            ..vkwarm_bench::Options::portable(pipelines)
        };
        let mut file = tempfile::NamedTempFile::new().unwrap();
        vkwarm_bench::generate(&options, &mut file).unwrap();
        let mut game = Self::default();
        let sink = |item| {
            match item {
                Imported::Object { hash, object } => drop(game.objects.insert(hash, object)),
                Imported::Pipeline(foz::Pipeline { identity, profiles, .. }) => {
                    game.recorded.push(Recorded { identity, uses: 1, profiles });
                }
                _ => {}
            }
            Ok::<_, Infallible>(())
        };
        foz::import(&Inputs::find(&[file.path().into()]).unwrap(), sink).unwrap();
        game
    }

    fn ask<T>(&self, question: impl FnOnce(Knowledge<'_>) -> T) -> T {
        let shaders: Vec<_> =
            self.objects.iter().filter(|it| it.1.kind == Kind::Shader).map(|it| *it.0).collect();
        question(Knowledge {
            recorded: &self.recorded,
            shaders: &shaders,
            object: &|it| self.objects.get(&it).cloned(),
        })
    }

    fn derive(&self) -> Vec<Derived> {
        self.ask(|it| derive(it, Options::default()))
    }

    fn shaders_of(&self, identity: Hash) -> Vec<Hash> {
        shaders_of(&self.objects[&identity])
    }
}

fn shaders_of(pipeline: &Object) -> Vec<Hash> {
    let all = pipeline.references().unwrap();
    all.iter().filter(|it| it.kind == Kind::Shader).map(|it| it.hash).collect()
}

#[test]
fn a_known_pair_gets_up_to_eight_other_recorded_states() {
    let game = Game::new(40, 0, 4);
    let derived = game.derive();
    let mut counts = BTreeMap::<_, usize>::new();
    for it in &derived {
        assert_eq!((it.rule, it.identity), (Rule::State, it.object.hash()));
        assert!(!game.objects.contains_key(&it.identity));
        assert_eq!(
            it.profiles,
            game.recorded.iter().find(|own| own.identity == it.model).unwrap().profiles
        );
        *counts.entry(shaders_of(&it.object)).or_default() += 1;
    }
    let pairs: HashSet<_> = game.recorded.iter().map(|it| game.shaders_of(it.identity)).collect();
    assert_eq!(counts.keys().cloned().collect::<HashSet<_>>(), pairs);
    assert_eq!(counts.values().max(), Some(&8));
}

#[test]
fn after_an_update_new_shaders_take_the_place_of_old_ones() {
    for (compute_percent, rule) in [(0, Rule::NewShader), (100, Rule::Compute)] {
        let mut game = Game::new(2, compute_percent, 1);
        let new = game.recorded.pop().unwrap().identity;
        let found = game.derive();
        assert_eq!((shaders_of(&found[0].object), found[0].rule), (game.shaders_of(new), rule));
        assert_eq!(found[0].model, game.recorded[0].identity);
    }
}

#[test]
fn nothing_is_derived_from_a_layout_or_state_that_does_not_fit() {
    let edits: [fn(&mut Node, &mut Game); 2] = [
        |pipeline, _| {
            let input = pipeline.get_mut("pVertexInputState").unwrap().node_mut().unwrap();
            input.set("pVertexAttributeDescriptions", Vec::<Node>::new());
        },
        |pipeline, game| {
            let empty = Node::new(&vkwarm_recipe::schema::PIPELINE_LAYOUT_CREATE_INFO);
            let (object, known) = Canonicaliser::default().run(&empty, |_| None).unwrap();
            game.objects.insert(known.hash, object);
            pipeline.set("layout", known.reference());
        },
    ];
    for edit in edits {
        let mut game = Game::new(2, 0, 1);
        game.recorded.pop();
        let mut pipeline = Node::decode(&game.objects[&game.recorded[0].identity]).unwrap();
        edit(&mut pipeline, &mut game);
        let resolve =
            |it: vkwarm_recipe::Reference| vkwarm_recipe::Known::of(&game.objects[&it.hash]).ok();
        let (object, known) = Canonicaliser::default().run(&pipeline, resolve).unwrap();
        game.objects.insert(known.hash, object);
        game.recorded[0].identity = known.hash;
        assert_eq!(game.derive(), []);
    }
}

#[test]
fn the_list_is_ordered_capped_and_the_same_in_any_input_order() {
    let mut game = Game::new(60, 30, 3);
    game.recorded.truncate(48);
    let all = game.derive();
    assert!(all.len() > 10 && all.is_sorted_by(|a, b| a.likelihood >= b.likelihood));
    fastrand::Rng::with_seed(4).shuffle(&mut game.recorded);
    assert_eq!(game.derive(), all);
    assert_eq!(game.ask(|it| derive(it, Options { limit: 10, ..Options::default() })), all[..10]);
}

#[test]
fn missing_and_damaged_objects_cost_only_their_own_pipelines() {
    let mut game = Game::new(24, 0, 4);
    let (missing, cut) =
        (game.shaders_of(game.recorded[0].identity)[1], game.recorded[23].identity);
    game.objects.remove(&missing);
    game.objects.get_mut(&cut).unwrap().bytes.truncate(9);
    let derived = game.derive();
    assert!(
        !derived.is_empty() && derived.iter().all(|it| !shaders_of(&it.object).contains(&missing))
    );
    assert!(game.ask(self_check).underivable >= 5);
}

#[test]
fn the_self_check_does_not_look_at_the_pipeline_that_it_derives() {
    let alone = Game::new(1, 0, 1).ask(self_check);
    assert_eq!((alone.same, alone.outside), (0, 1));

    let mut game = Game::new(4, 0, 2);
    for Derived { identity, object, profiles, .. } in game.derive() {
        game.objects.insert(identity, object);
        game.recorded.push(Recorded { identity, uses: 1, profiles });
    }
    assert_eq!((game.recorded.len(), game.ask(self_check).same), (8, 8));

    let check = Game::new(120, 0, 12).ask(self_check);
    assert_eq!(check.same + check.different + check.outside + check.underivable, 120);
    assert!(check.different > 0, "{check:?}");
    assert!(check.fields.keys().any(|it| it.starts_with("pRasterizationState.")), "{check:?}");
}
