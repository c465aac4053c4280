//! Which files are taken, skipped and refused.

use std::{fs::File, os::unix::fs::symlink, path::PathBuf};

use vkwarm_recipe::foz::{Cause, Inputs, Role, Tag};

use crate::support::*;

fn recipes() -> Vec<u8> {
    Archive::with_parts().compute(1, SHADER).bytes()
}

/// One entry of `size` bytes under `name`, without its payload.
fn lone_header(name: &str, size: u32) -> Vec<u8> {
    let numbers = [size, 1, 0, size].map(u32::to_le_bytes).concat();
    [&Archive::new().bytes(), name.as_bytes(), &numbers].concat()
}

fn refusal(path: PathBuf) -> Cause {
    let error = Inputs::find(std::slice::from_ref(&path)).unwrap_err();
    assert!(error.to_string().starts_with(path.to_str().unwrap()), "{error}");
    error.cause
}

#[test]
fn an_unusable_input_is_refused_by_name_and_cause() {
    let folder = Folder::new();
    let with_version = |version| [&recipes()[..15], &[version], &recipes()[16..]].concat();
    assert!(matches!(refusal(folder.path()), Cause::NothingUsable { skipped: 0 }));
    assert!(matches!(refusal(folder.path().join("none.foz")), Cause::Unreadable(_)));
    assert!(matches!(refusal(folder.put("empty.foz", "")), Cause::Empty));
    assert!(matches!(refusal(folder.put("text.foz", "some other file's text")), Cause::Foreign));
    assert!(matches!(refusal(folder.put("short.foz", &recipes()[..14])), Cause::Foreign));
    assert!(matches!(refusal(folder.put("old.foz", with_version(4))), Cause::Older(4)));
    let whitelist = Archive::new().entry(Tag::Compute, 1, "").bytes();
    assert!(matches!(refusal(folder.put("list.foz", whitelist)), Cause::NoPipelines));
    assert!(matches!(refusal(folder.path()), Cause::NothingUsable { skipped: 5 }));
    let sidecar = Archive::new().entry(Tag::Compute, 1, [1; 8]).bytes();
    assert!(matches!(refusal(folder.put("use.foz", sidecar)), Cause::LoneSidecar));
    assert!(matches!(refusal(folder.put("new.foz", with_version(7))), Cause::Newer(7)));
    assert!(matches!(refusal(folder.path()), Cause::Newer(7)));
}

#[test]
fn a_named_file_is_known_by_its_contents() {
    let folder = Folder::new();
    assert_eq!(Gathered::from_path(folder.put("capture.bin", recipes())).names(), [1]);
    assert_eq!(Gathered::from_path(folder.put("bare", Archive::new().bytes())).report.pipelines, 0);
}

#[test]
fn a_folder_is_searched_in_order_and_each_archive_taken_once() {
    let folder = Folder::new();
    let expected = ["a/deep/one.FOZ", "b.foz", "c.Foz"].map(|name| folder.put(name, recipes()));
    folder.put("d.bin", recipes());
    symlink(folder.path(), folder.path().join("a/deep/loop")).unwrap();
    symlink(folder.path().join("a"), folder.path().join("again")).unwrap();
    symlink(&expected[1], folder.path().join("z.foz")).unwrap();
    let inputs = Inputs::find(&[folder.path(), expected[2].clone()]).unwrap();
    assert!(inputs.archives.iter().map(|it| &it.path).eq(&expected), "{inputs:?}");
    assert!(inputs.skipped.is_empty());
}

#[test]
fn caches_and_video_in_a_folder_are_skipped_and_reported() {
    let folder = Folder::new();
    folder.put("game.foz", recipes());
    let cache = lone_header("8f14e45fceea167a5a36dedd4bea2543c9f0f895", 8);
    folder.put("mesa_idx.foz", [cache, vec![1; 8]].concat());
    let video = folder.put("video.foz", lone_header(&format!("{:040x}", 1), u32::MAX));
    File::options().write(true).open(video).unwrap().set_len(40 << 30).unwrap();
    let inputs = Inputs::find(&[folder.path()]).unwrap();
    assert!(inputs.archives.iter().map(|it| it.role).eq([Role::Recipes]));
    let causes: Vec<_> = inputs.skipped.iter().map(|it| &it.cause).collect();
    assert!(matches!(causes[..], [Cause::NoPipelines, Cause::NoPipelines]), "{causes:?}");
}
