//! Keeping the layer's library out of a game with anti-cheat files, on a system where merely loading it
//! can get a player banned.

use std::ffi::OsString;

use vkwarm_programs::{
    app_name,
    coverage::{Rules, Subject},
};
use vkwarm_protocol::launch::MAY_LOAD_IN_ALL_PROGRAMS;
use vkwarm_store::Context;

/// The name of the game that `command` starts, if it must run without the layer.
pub fn protected_game(command: &[OsString], context: &Context) -> Option<String> {
    if MAY_LOAD_IN_ALL_PROGRAMS {
        return None;
    }
    let startup = &context.startup;
    let invocation = startup.with_environment(|it| it.invocation(command))?;
    let (name, path) = (invocation.name()?, startup.with_environment(|it| it.file_of(&invocation)));
    let app = startup.with_environment(app_name::from_variables).map(|(app, _)| app);
    let subject =
        Subject::new(path, app.into_iter().chain([name.clone()]).collect(), startup.users_home())
            .with_subfolders();
    // Rules that cannot be read opt nothing in.
    let rules = context.home.as_ref().and_then(|home| context.or_warn(Rules::load(home.folders())));
    rules.unwrap_or_else(Rules::built_in).has_anti_cheat(&subject).then_some(name)
}
