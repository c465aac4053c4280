//! Conditions on a device's versions, extensions and features, written as recipes write them.

/// Alternatives, each a list of names that are all needed. An empty list is always met.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Need(Vec<Vec<String>>);

impl Need {
    /// Reads one of vk.xml's expressions, in which `,` is *or*, `+` is *and*, and both bind from
    /// left to right.
    pub fn parse(text: &str) -> Self {
        let mut depth = 0;
        let last_operator = text.char_indices().rfind(|&(_, letter)| {
            depth += i32::from(letter == ')') - i32::from(letter == '(');
            depth == 0 && matches!(letter, ',' | '+')
        });
        match last_operator {
            Some((at, ',')) => Self::parse(&text[..at]).or(Self::parse(&text[at + 1..])),
            Some((at, _)) => Self::parse(&text[..at]).and(&Self::parse(&text[at + 1..])),
            None if text.starts_with('(') => Self::parse(&text[1..text.len() - 1]),
            None => Self::name(text),
        }
    }

    /// The need for one thing. The parts into which vk.xml splits a version count as the version.
    pub fn name(name: &str) -> Self {
        match name.split_once("_VERSION_1_") {
            Some((_, "0")) => Self(vec![vec![]]),
            Some((_, minor)) => Self(vec![vec![format!("VK_VERSION_1_{minor}")]]),
            None => Self(vec![vec![name.rsplit(':').next().unwrap_or(name).to_owned()]]),
        }
    }

    /// Either need. An alternative that asks for more than another is dropped.
    pub fn or(mut self, other: Self) -> Self {
        let covers = |less: &[String], more: &[String]| less.iter().all(|it| more.contains(it));
        for new in other.0 {
            if !self.0.iter().any(|old| covers(old, &new)) {
                self.0.retain(|old| !covers(&new, old));
                self.0.push(new);
            }
        }
        self
    }

    /// Both needs.
    pub fn and(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs.fold(Self::default(), |all, (left, right)| {
            let more = right.iter().filter(|it| !left.contains(it));
            all.or(Self(vec![left.iter().chain(more).cloned().collect()]))
        })
    }

    /// The need with each name replaced by the need that `replacement` gives for it.
    pub fn replace(&self, replacement: impl Fn(&str) -> Self) -> Self {
        let always = Self::name("VK_VERSION_1_0");
        let all_of = |names: &Vec<String>| {
            names.iter().fold(always.clone(), |all, name| all.and(&replacement(name)))
        };
        self.0.iter().map(all_of).fold(Self::default(), Self::or)
    }

    /// The need's text, versions first; empty if every device meets it.
    pub fn text(&self) -> String {
        let mut alternatives: Vec<_> = self.0.iter().map(|names| names.join(" and ")).collect();
        alternatives.sort_by_key(|it| !it.starts_with("VK_VERSION") || it.contains(' '));
        alternatives.join(" or ")
    }
}

#[cfg(test)]
mod tests {
    use super::Need;

    #[test]
    fn expressions_become_plain_alternatives() {
        let text = |expression| Need::parse(expression).text();
        assert_eq!(text("((a,b)+c),VK_VERSION_1_2"), "VK_VERSION_1_2 or a and c or b and c");
        assert_eq!(text("a,b+c"), "a and c or b and c");
        assert_eq!(text("(a+b),a"), "a");
        assert_eq!(text("a,VK_BASE_VERSION_1_0"), "");
    }
}
