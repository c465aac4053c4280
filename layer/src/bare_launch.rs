//! What the layer does in a program that `vkwarm run` did not start, once `vkwarm setup` has put it
//! into all of them.

use std::sync::OnceLock;

use vkwarm_programs::{
    app_name,
    bare_launch::{Description, Membership},
    coverage::{Rules, Subject},
};
use vkwarm_protocol::{home::Home, launch::Settings};

use crate::environment;

/// What the layer does for one instance.
pub enum Mode {
    /// Every call passes through.
    Off,
    /// `vkwarm run`, an engine or the user has asked for the layer, with these settings.
    Asked(Settings),
    /// The launch is bare, and covered. Its app is named once it makes a device, so that a program
    /// which only looks at the GPUs leaves nothing behind.
    Bare(Settings, Home),
}

impl Mode {
    /// The mode of an instance with this `engine`. `is_named` says that the program has named the
    /// layer among those to enable.
    pub fn choose(engine: Option<&str>, is_named: bool) -> Self {
        let Some(settings) = environment::settings() else { return Self::Off };
        let is_asked = is_named || settings.cache.is_some() || environment::asks_for_layer();
        match environment::home().filter(|home| !is_asked && home.setup_receipt().exists()) {
            None => Self::Asked(settings),
            Some(home) if is_covered(engine, &home) => Self::Bare(settings, home),
            Some(_) => Self::Off,
        }
    }

    pub fn is_off(&self) -> bool {
        matches!(self, Self::Off)
    }

    /// The settings for a new device, or `None` if the layer is off.
    pub fn settings(&self) -> Option<Settings> {
        /// The process's app, and its part in the launch, which lasts until the process ends.
        static LAUNCH: OnceLock<(String, Option<Membership>)> = OnceLock::new();
        match self {
            Self::Off => None,
            Self::Asked(settings) => Some(settings.clone()),
            Self::Bare(settings, home) => {
                let (app, membership) = LAUNCH.get_or_init(|| join_launch(home));
                let launch = membership.as_ref().map(|membership| membership.folder().into());
                Some(Settings { cache: Some(home.cache(app)), launch, ..settings.clone() })
            }
        }
    }
}

/// Rules that cannot be read cover nothing, since they may be meant to leave this program alone.
fn is_covered(engine: Option<&str>, home: &Home) -> bool {
    let Ok(rules) = Rules::load(home) else { return false };
    let process = environment::process();
    let mut names = vec![process.program.name.clone()];
    match environment::with(app_name::from_variables) {
        Some((app, _)) => names.push(app),
        // Only a user's rule can name an app, and finding one reads files.
        None if rules.has_own() => names.extend(app_name::possible_apps(&process, home)),
        None => {}
    }
    let mut subject = Subject::new(process.program.path, names, environment::users_home());
    subject.engine = engine.map(String::from);
    rules.why_left_alone(&subject).is_none()
}

fn join_launch(home: &Home) -> (String, Option<Membership>) {
    let app = environment::with(|it| app_name::of_process(&environment::process(), home, it));
    let description = Description { app: app.name, rule: Some(app.rule) };
    let membership = Membership::new(home, &description).ok();
    (description.app, membership)
}
