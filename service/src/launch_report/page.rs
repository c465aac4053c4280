//! The page: one HTML file, whose script draws the data that is in it.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use serde::Serialize;
use serde_json::json;
use vkwarm_protocol::launch::timeline::Source;
use vkwarm_store::history::PastLaunch;

use super::{chart::Chart, launch::Timed};
use crate::report::felt;

const TEMPLATE: &str = include_str!("page/index.html");
/// The most misses that the table has. They are the slowest.
const MAX_MISSES: usize = 50_000;

/// What the page shows.
pub struct Page<'a> {
    pub title: &'a str,
    /// The recent launches, the latest first.
    pub launches: &'a [PastLaunch],
    /// The index of the launch that is shown in full.
    pub shown: usize,
    pub launch: &'a Timed,
    /// The first launch, unless that is the one shown.
    pub first: Option<&'a Timed>,
    /// Why there is no chart, if there is none.
    pub note: Option<&'a str>,
}

impl Page<'_> {
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        let mut misses = Vec::from_iter(
            self.launch
                .creations
                .iter()
                .filter(|it| matches!(it.creation.source, Source::Missed(_))),
        );
        misses.sort_by_key(|it| Reverse(it.creation.micros));
        let start = self.launch.frames.first().map_or(0, |it| it.frame.start) as i64;
        let rows = misses.iter().take(MAX_MISSES).map(|it| {
            let creation = &it.creation;
            json!([
                it.name,
                it.source(),
                creation.micros,
                creation.start as i64 - start,
                it.impact,
                it.kind(),
                creation.identity
            ])
        });
        let launches = self.launches.iter().map(|it| {
            json!({ "ended": it.ended, "hits": it.hits, "misses": it.misses, "headline": felt::headline(&it.felt) })
        });
        let data = json!({
            "title": self.title,
            "note": self.note,
            "launches": Vec::from_iter(launches),
            "shown": self.shown,
            "chart": Chart::of(self.launch),
            "first": self.first.and_then(Chart::of),
            "misses": Vec::from_iter(rows),
        });
        let (before, after) =
            TEMPLATE.split_once("<!-- content -->").expect("the template has the mark");
        let (style, script) = (include_str!("page/style.css"), include_str!("page/script.js"));
        write!(
            output,
            "{before}<style>\n{style}</style>\n<script type=\"application/json\" id=\"data\">{}</script>\n\
             <script>\n{script}</script>{after}",
            as_script_data(&data)
        )
    }
}

/// `value` as JSON in which no name can end the element that holds it.
fn as_script_data(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the data is plain").replace('<', r"\u003c")
}
