//! Made-up launches whose stutters have known causes.

use vkwarm_protocol::launch::timeline::{Creation, Present, Source, Timeline};

use super::{Analysis, Effect, Frame};

const PRESENTER: u16 = 1;
const HELPER: u16 = 2;
const MS: u64 = 1000;

#[derive(Default)]
struct Game {
    timeline: Timeline,
    now: u64,
}

impl Game {
    fn frame(&mut self, micros: u64) {
        self.now += micros;
        self.timeline.presents.push(Present {
            time: self.now,
            thread: PRESENTER,
            follows_gap: false,
        });
    }

    fn frames(&mut self, count: usize, micros: u64) {
        (0..count).for_each(|_| self.frame(micros));
    }

    fn create(&mut self, thread: u16, start: u64, micros: u64) {
        let source = Source::PassedThrough;
        self.timeline.creations.push(Creation {
            start,
            micros,
            thread,
            kind: None,
            identity: None,
            source,
        });
    }

    /// For each stutter, whether it is blamed on pipelines.
    fn verdicts(self) -> Vec<bool> {
        let frames = Analysis::of(self.timeline).frames;
        frames.into_iter().filter(Frame::is_stutter).map(|it| it.is_pipeline_stutter()).collect()
    }
}

#[test]
fn a_stutter_needs_both_two_and_a_half_averages_and_twenty_milliseconds() {
    for (usual, slow, is_stutter) in [
        (4000, 19_999, false),
        (4000, 20_000, true),
        (16_000, 39_999, false),
        (16_000, 40_000, true),
    ] {
        let mut game = Game::default();
        game.frames(30, usual);
        game.frame(slow);
        assert_eq!(game.verdicts().len(), usize::from(is_stutter), "{slow} among {usual}");
    }
}

#[test]
fn a_long_stall_hides_no_later_stutter_and_a_lower_frame_rate_soon_becomes_usual() {
    let mut game = Game::default();
    game.frame(0);
    game.frame(8000 * MS);
    game.frames(5, 8 * MS);
    game.frame(50 * MS);
    game.frames(30, 8 * MS);
    assert_eq!(game.verdicts().len(), 2);

    let mut game = Game::default();
    game.frames(30, 8 * MS);
    game.frames(500, 33 * MS);
    assert!((1..10).contains(&game.verdicts().len()));
}

#[test]
fn lost_presents_make_no_frame() {
    let mut game = Game::default();
    game.frames(30, MS);
    game.frame(500 * MS);
    game.timeline.presents[30].follows_gap = true;
    assert_eq!(game.verdicts(), [false; 0]);
}

#[test]
fn a_compile_is_blamed_although_frames_in_flight_are_presented_during_it() {
    let mut game = Game::default();
    game.create(HELPER, 0, MS);
    game.frames(40, 16 * MS);
    for _ in 0..3 {
        game.create(HELPER, game.now, 132 * MS);
        game.frames(2, 16 * MS);
        game.frame(105 * MS);
        game.frames(6, 16 * MS);
    }
    game.create(HELPER + 1, game.now, 40 * MS);
    game.frames(40, 16 * MS);
    let Analysis { frames, effects, .. } = Analysis::of(game.timeline);
    let held_up = [41, 50, 59].map(Effect::HeldUp);
    assert_eq!(effects, [&[Effect::OutsideFrames][..], &held_up, &[Effect::Background]].concat());
    assert_eq!(frames[41].blocked, 100 * MS);
}

#[test]
fn a_pools_thread_is_blamed_for_an_urgent_job_and_not_for_a_sleep_beside_its_other_work() {
    let mut game = Game::default();
    game.create(HELPER, 0, 290 * MS);
    game.frames(32, 10 * MS);
    game.create(HELPER, game.now + MS, 60 * MS);
    game.frame(68 * MS);
    game.frames(5, 10 * MS);
    (0..60).for_each(|job| game.create(HELPER, game.now + job * 10 * MS, 10 * MS - 50));
    game.frames(20, 10 * MS);
    game.frame(70 * MS);
    game.frames(30, 10 * MS);
    assert_eq!(game.verdicts(), [true, false]);
}

#[test]
fn known_causes_are_told_apart_beside_any_background_work() {
    let (mut random, mut wrong, mut all) = (fastrand::Rng::with_seed(15), 0, 0);
    for _ in 0..60 {
        let (mut game, mut causes) = (Game::default(), Vec::new());
        let usual = random.u64(2 * MS..17 * MS);
        for _ in 0..30 {
            (0..random.usize(25..60))
                .for_each(|_| game.frame(random.u64(usual * 9 / 10..usual * 11 / 10)));
            let (cause, extra) = (random.u16(0..3), random.u64(45 * MS..200 * MS));
            let pieces = random.u64(1..4);
            let start = game.now + random.u64(..usual);
            for piece in (0..pieces).filter(|_| cause != 0) {
                game.create(cause, start + extra / pieces * piece, extra / pieces - 20);
            }
            game.frame(usual + extra);
            causes.push(cause != 0);
        }
        game.frames(30, usual);
        for thread in 3..random.u16(4..8) {
            let (longest, pause) =
                (random.u64(2 * MS..150 * MS), [1, 5 * MS, 80 * MS][random.usize(..3)]);
            let mut time = 0;
            while time < game.now {
                let micros = random.u64(longest / 4..longest);
                game.create(thread, time, micros);
                time += micros + random.u64(..pause);
            }
        }
        let verdicts = game.verdicts();
        assert_eq!(verdicts.len(), causes.len());
        wrong += verdicts.iter().zip(&causes).filter(|(verdict, cause)| verdict != cause).count();
        all += causes.len();
    }
    assert!(wrong * 50 <= all, "{wrong} of {all} are wrong");
}
