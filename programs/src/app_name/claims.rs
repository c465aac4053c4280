//! The file in an app's folder that says which Windows program the app [belongs to](super::ownership).

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{self, Read},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use vkwarm_platform::{file, lock, temporary};
use vkwarm_protocol::{home::Home, user_file};
use vkwarm_recipe::Hash;

use super::ownership::{self, Claim, Executable};

/// The name of the file that holds an app's claim.
pub const FILE_NAME: &str = "executable.json";
/// How much of an executable is hashed. Its headers, with the time of its build, come first.
const HASHED_BYTES: u64 = 64 << 10;
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The app of a Windows program.
pub(super) struct Claimed {
    /// The app's name.
    pub app: String,
    /// The program that has the plain name, if this one has just been given a suffix.
    pub namesake: Option<PathBuf>,
    /// Whether the next launch will find the claim.
    pub saved: io::Result<()>,
}

/// Finds or claims the app of the program at `path`, which its command calls `name`. `apps` names
/// every existing app, including those without a claim.
pub(super) fn claim(
    home: &Home,
    name: &str,
    path: PathBuf,
    apps: &BTreeSet<String>,
    lock_timeout: Duration,
) -> Claimed {
    let executable = describe(path);
    // Of two first launches at once, the second must see the claim of the first.
    let _lock = lock(&home.apps(), lock_timeout);
    let claims = read_all(&home.apps());
    let app = ownership::app_of(name, &executable, &claims, apps, Path::exists);
    let is_namesake = |app: &str| app.to_lowercase() == name.to_lowercase();
    let has_new_suffix = !is_namesake(&app) && claims.iter().all(|claim| claim.app != app);
    let namesake = claims.iter().find(|claim| has_new_suffix && is_namesake(&claim.app));
    let namesake = namesake.map(|claim| claim.executable.path.clone());
    let claim = Claim { app, executable };
    let saved = if claims.contains(&claim) { Ok(()) } else { write(home, &claim) };
    Claimed { app: claim.app, namesake, saved }
}

/// The app that [`claim`] would give now.
pub(super) fn foresee(home: &Home, name: &str, path: PathBuf, apps: &BTreeSet<String>) -> String {
    ownership::app_of(name, &describe(path), &read_all(&home.apps()), apps, Path::exists)
}

fn describe(path: PathBuf) -> Executable {
    let content = || {
        // Opening a pipe would wait for its writer.
        let size = fs::metadata(&path).ok().filter(|about| about.is_file())?.len();
        let mut start = Vec::new();
        File::open(&path).ok()?.take(HASHED_BYTES).read_to_end(&mut start).ok()?;
        Some(Hash::of_value(&(size, start)))
    };
    let folder = || {
        // An inode's number alone is given again to the next folder once this one is deleted.
        let (id, about) = file::id_and_metadata(path.parent()?).ok()?;
        Some(Hash::of_value(&(
            id.inode,
            about.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?,
        )))
    };
    let content = content();
    Executable { content, folder: content.and_then(|_| folder()), path }
}

fn lock(apps: &Path, timeout: Duration) -> Option<File> {
    let folder = fs::create_dir_all(apps).and_then(|()| lock::open(apps)).ok()?;
    let began = Instant::now();
    while matches!(lock::try_exclusive(&folder), Err(TryLockError::WouldBlock))
        && began.elapsed() < timeout
    {
        thread::sleep(LOCK_POLL_INTERVAL);
    }
    Some(folder)
}

/// The claims in the folders under `apps`, sorted by app. A damaged claim is ignored.
fn read_all(apps: &Path) -> Vec<Claim> {
    let read = |folder: fs::DirEntry| {
        serde_json::from_str(&user_file::read_text(&folder.path().join(FILE_NAME)).ok()?).ok()
    };
    let mut claims: Vec<Claim> =
        fs::read_dir(apps).into_iter().flatten().flatten().filter_map(read).collect();
    claims.sort_by(|a, b| a.app.cmp(&b.app));
    claims
}

fn write(home: &Home, claim: &Claim) -> io::Result<()> {
    let path = home.cache(&claim.app).with_file_name(FILE_NAME);
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let draft = temporary::file_in(&folder)?;
    fs::write(&draft, serde_json::to_string_pretty(claim)? + "\n")?;
    draft.as_file().sync_all()?;
    temporary::persist(draft, &path)?;
    file::sync_folder(&folder)
}
