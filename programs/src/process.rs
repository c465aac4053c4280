//! The program that a running process stands for: its executable, or the Windows program, script or
//! AppImage that it runs.

use std::{ffi::OsString, path::Path};

use vkwarm_protocol::launch::Program;

use crate::{Environment, command_line::Invocation};

/// A running process, as a command line would name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    /// The program's file and name.
    pub program: Program,
    /// Whether it is a Windows program.
    pub is_windows: bool,
}

impl Process {
    /// The process that has these `arguments`, and whose own file is `executable`.
    pub fn new(arguments: &[OsString], executable: &Path, environment: Environment) -> Self {
        // An AppImage is mounted at a new place each time. Its children inherit both variables.
        let is_mounted = (environment.variable)("APPDIR")
            .is_some_and(|folder| !folder.is_empty() && executable.starts_with(folder));
        let image = (environment.variable)("APPIMAGE").filter(|_| is_mounted);
        let invocation = match &image {
            Some(image) => Some(Invocation { program: image.clone(), ..Invocation::default() }),
            None => environment.invocation(arguments),
        };
        let invocation = invocation
            .unwrap_or_else(|| Invocation { program: executable.into(), ..Invocation::default() });
        // The first argument may be relative to a folder that the process has since left.
        let is_itself = !invocation.is_windows && arguments.first() == Some(&invocation.program);
        let path = if is_itself { executable.into() } else { environment.file_of(&invocation) };
        let name = invocation.name().unwrap_or_else(|| "unnamed".into());
        Self { program: Program { path, name }, is_windows: invocation.is_windows }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn program(
        arguments: &[&str],
        executable: &str,
        variables: &[(&str, &str)],
    ) -> (String, String) {
        let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
        let environment = Environment { variable: &variable, working_folder: Path::new("/now") };
        let arguments = Vec::from_iter(arguments.iter().map(OsString::from));
        let Program { path, name } =
            Process::new(&arguments, executable.as_ref(), environment).program;
        (path.to_str().unwrap().into(), name)
    }

    #[test]
    fn a_process_is_its_game_and_not_the_interpreter_or_the_mount() {
        let found = |path: &str, name: &str| (path.to_owned(), name.to_owned());
        assert_eq!(program(&["./quake"], "/g/engine", &[]), found("/g/engine", "quake"));
        assert_eq!(program(&[], "/g/quake", &[]), found("/g/quake", "quake"));
        let java = program(&["java", "-jar", "game.jar"], "/usr/bin/java", &[]);
        assert_eq!(java, found("/now/game.jar", "game.jar"));
        let wine = program(&[r"Z:\g\Doom.exe"], "/usr/lib/wine/wine64", &[]);
        assert_eq!(wine, found("/g/doom.exe", "Doom.exe"));

        let image = [("APPDIR", "/tmp/.mount_x"), ("APPIMAGE", "/g/Emu.AppImage")];
        let inside = program(&["emu"], "/tmp/.mount_x/usr/bin/emu", &image);
        assert_eq!(inside, found("/g/Emu.AppImage", "Emu.AppImage"));
        assert_eq!(program(&["quake"], "/g/quake", &image), found("/g/quake", "quake"));
    }
}
