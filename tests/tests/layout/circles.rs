//! Finds the circles among a crate's modules.
//!
//! Each module with children has a graph of its own. The nodes are its children, each with all
//! that is inside it, and `self`, which stands for the items in the module's own file. An edge
//! says that one node uses an item which another defines.

use std::collections::{BTreeMap, BTreeSet};

use crate::module_tree::ModuleTree;

/// How many of the paths that make one edge are printed.
const MAX_PATHS_PER_EDGE: usize = 6;

/// For each edge, as its two nodes, the files and paths that make it.
type Graph = BTreeMap<(String, String), Vec<String>>;

/// One description for each largest set of modules that all depend on each other.
pub fn find(tree: &ModuleTree) -> Vec<String> {
    let mut descriptions = Vec::new();
    for (parent, graph) in graphs(tree) {
        let circles: BTreeSet<_> =
            graph.keys().map(|(node, _)| circle_through(&graph, node)).collect();
        let circles = circles.iter().filter(|circle| !circle.is_empty());
        descriptions.extend(circles.map(|circle| describe(&parent, &graph, circle)));
    }
    descriptions
}

/// The graph of each module, by the module's path.
fn graphs(tree: &ModuleTree) -> BTreeMap<String, Graph> {
    let mut graphs = BTreeMap::<String, Graph>::new();
    for (user, module) in &tree.modules {
        for path in &module.used_paths {
            let Some(definer) = tree.defining_module(user, path).filter(|found| found != user)
            else {
                continue;
            };
            let shared = user.iter().zip(&definer).take_while(|(a, b)| a == b).count();
            let node = |module: &[String]| module.get(shared).cloned().unwrap_or("self".into());
            let parent = [&["crate".to_owned()], &user[..shared]].concat().join("::");
            let causes = graphs.entry(parent).or_default().entry((node(user), node(&definer)));
            causes.or_default().push(format!("{}: {}", module.file.display(), path.join("::")));
        }
    }
    graphs
}

/// The nodes that `node` reaches and that reach it in turn. Empty if it is on no circle.
fn circle_through<'a>(graph: &'a Graph, node: &str) -> BTreeSet<&'a str> {
    let mut circle = reachable(graph, node);
    circle.retain(|other| reachable(graph, other).contains(node));
    circle
}

/// The nodes that one or more edges lead to from `start`.
fn reachable<'a>(graph: &'a Graph, start: &str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![start];
    while let Some(node) = to_visit.pop() {
        for (_, to) in graph.keys().filter(|(from, _)| from == node) {
            if reached.insert(to.as_str()) {
                to_visit.push(to);
            }
        }
    }
    reached
}

fn describe(parent: &str, graph: &Graph, circle: &BTreeSet<&str>) -> String {
    let members = Vec::from_iter(circle.iter().copied()).join(", ");
    let mut text = format!("circle among the modules of {parent}: {members}\n");
    for ((from, to), causes) in graph {
        if circle.contains(from.as_str()) && circle.contains(to.as_str()) {
            text += &format!("  {from} -> {to}\n");
            for cause in causes.iter().take(MAX_PATHS_PER_EDGE) {
                text += &format!("    {cause}\n");
            }
            if causes.len() > MAX_PATHS_PER_EDGE {
                text += &format!("    and {} more\n", causes.len() - MAX_PATHS_PER_EDGE);
            }
        }
    }
    text
}
