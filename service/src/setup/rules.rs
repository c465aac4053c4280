//! Showing and changing which programs are covered.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};
use vkwarm_programs::coverage::Rules;
use vkwarm_store::{Context, user_file};

use super::receipt::Content;
use crate::{
    error::{Error, Result},
    games,
};

/// The user's rules and those that are built in, as `programs.toml` would have them.
pub fn show(context: &Context) -> Result<(Rules, String)> {
    let home = context.home()?.folders();
    let rules = Rules::load(home)?;
    let text = toml::to_string_pretty(&rules).expect("rules are plain data");
    let path = home.program_rules();
    Ok((rules, format!("# Your own rules go in {}, and come first.\n{text}", path.display())))
}

/// Adds games' titles, apps or programs to the user's rules, and takes each out of the opposite list.
/// The file keeps its comments. Returns the patterns that the names stand for.
pub fn add(
    cover: &[String],
    leave_alone: &[String],
    dry_run: bool,
    context: &Context,
) -> Result<[Vec<String>; 2]> {
    let home = context.home()?.folders();
    Rules::load(home)?;
    let patterns = |names: &[String]| {
        names.iter().map(|name| games::app_of(name, context)).collect::<Result<Vec<_>>>()
    };
    let (cover, leave_alone, path) =
        (patterns(cover)?, patterns(leave_alone)?, home.program_rules());
    let text =
        with_rules(&user_file::read_or_empty(&path)?, &cover, &leave_alone).ok_or_else(|| {
            Error::Usage(format!(
                "{} does not have `leave_alone` as [[leave_alone]] tables; edit it yourself",
                path.display()
            ))
        })?;
    if !dry_run {
        Content::Text(text).put(&path.canonicalize().unwrap_or(path))?;
    }
    Ok([cover, leave_alone])
}

fn with_rules(text: &str, cover: &[String], leave_alone: &[String]) -> Option<String> {
    let mut document = text.parse::<DocumentMut>().ok()?;
    let is_named = |it: &toml_edit::Value| {
        cover.iter().chain(leave_alone).any(|name| it.as_str() == Some(name))
    };
    let covered = document.entry("cover").or_insert(value(Array::new())).as_array_mut()?;
    covered.retain(|it| !is_named(it));
    covered.extend(cover);

    let rules = document.entry("leave_alone").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let rules = rules.as_array_of_tables_mut()?;
    // Only a rule that is nothing but one of these names goes, as an earlier call has written it.
    let programs = |rule: &Table| {
        rule.get("programs").and_then(Item::as_array).filter(|_| rule.len() == 1).cloned()
    };
    rules.retain(|rule| !programs(rule).is_some_and(|list| list.iter().all(is_named)));
    for name in leave_alone {
        rules.push(Table::from_iter([("programs", value(Array::from_iter([name])))]));
    }
    Some(document.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_on_a_name_holds_and_comments_stay() {
        let (name, own) = (["a \"b\"".to_owned()], "# Mine.\ncover = ['c']\n");
        let left_alone = with_rules(&with_rules(own, &name, &[]).unwrap(), &[], &name).unwrap();
        let rules: Rules = toml::from_str(&left_alone).unwrap();
        assert_eq!(
            (rules.cover, &rules.leave_alone[0].programs),
            (vec!["c".into()], &name.to_vec())
        );

        let covered = with_rules(&left_alone, &name, &[]).unwrap();
        let rules: Rules = toml::from_str(&covered).unwrap();
        assert_eq!((rules.cover.len(), rules.leave_alone.len()), (2, 0));
        assert!(covered.starts_with("# Mine.\n"));
    }
}
